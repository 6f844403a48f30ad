"""Times a task's verdict against resolving, analysing, building and testing the whole workspace.

Prints JSON to stdout and a table to stderr. Run it with PYTHONPATH=benches/peers.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from checkpoint_baseline import timed
from make_dart import dart_source
from report import Samples, emit, number, summaries

RUNNER = Path(__file__).resolve().parents[1] / "crates/cocode-testkit/dart/test"
FEATURES = [f"feature{n}" for n in range(6)]
# Each package and those that it depends on.
PACKAGES = {"core": [], **{name: ["core"] for name in FEATURES}, "app": FEATURES}
FILE_LINES = 250
EDITED = ["app", "feature2", "core"]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def write_workspace(root: Path, lines: int, seed: int) -> None:
    head = "environment: {sdk: ^3.6.0}\n"
    shutil.copytree(RUNNER, root / ".vendor/test")
    write(root / "pubspec.yaml", f"name: all\n{head}workspace: [{', '.join(PACKAGES)}]\n")
    units = range(lines // FILE_LINES // len(PACKAGES))
    for index, (name, needs) in enumerate(PACKAGES.items()):
        folder = root / name
        uses = ", ".join(f"{other}: any" for other in needs)
        pubspec = f"name: {name}\npublish_to: none\n{head}resolution: workspace\n"
        runner = "dev_dependencies: {test: {path: ../.vendor/test}}\n"
        write(folder / "pubspec.yaml", f"{pubspec}dependencies: {{{uses}}}\n{runner}")
        for unit in units:
            source = dart_source(FILE_LINES, seed + 1000 * index + unit)
            write(folder / f"lib/src/unit{unit}.dart", source)
        imports = [f"import 'src/unit{unit}.dart' as u{unit};" for unit in units]
        imports += [f"import 'package:{other}/{other}.dart' as {other};" for other in needs]
        terms = [f"u{unit}.atLeastOne(0)" for unit in units] + [f"{o}.total()" for o in needs]
        total = f"int total() => {' + '.join(terms)};\n"
        write(folder / f"lib/{name}.dart", "\n".join([*imports, total]))
        write(
            folder / "test/total_test.dart",
            f"import 'package:{name}/{name}.dart';\nimport 'package:test/test.dart';\n"
            "void main() => test('adds', () => expect(total() > 0, true));\n",
        )
    entry = [f"import 'package:{name}/{name}.dart' as {name};\n" for name in PACKAGES]
    write(root.parent / "entry.dart", "".join(entry) + "void main() {}\n")


class Bench:
    def __init__(self, cocode: str, root: Path, closed_port: int) -> None:
        self.cocode, self.root, self.edits = cocode, root, 0
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root.parent / "home"), "CI": "true"}
        self.env["PUB_HOSTED_URL"] = f"http://127.0.0.1:{closed_port}"
        (root.parent / "home").mkdir()

    def run(self, *command: str, folder: str = ".") -> subprocess.CompletedProcess[bytes]:
        cwd = self.root / folder
        return subprocess.run(command, cwd=cwd, env=self.env, capture_output=True, check=False)

    def edit(self, package: str, is_broken: bool) -> str:
        """A shell line. No two are alike, so that no cache has seen the result."""
        self.edits += 1
        value = "'text'" if is_broken else self.edits
        return f'echo "int added{self.edits}() => {value};" >> {package}/lib/src/unit0.dart'

    def in_turn(self, is_broken: bool, into: list[float]) -> None:
        """The edit is in `app`, where the analyzer has least to do again."""
        file = self.root / "app/lib/src/unit0.dart"
        before = file.read_bytes()
        self.run("sh", "-c", self.edit("app", is_broken))
        with timed(into):
            passed = self.run_every_tool()
        file.write_bytes(before)
        if passed == is_broken:
            raise RuntimeError("the tools gave the wrong verdict")

    def run_every_tool(self) -> bool:
        config = "--packages=.dart_tool/package_config.json"
        ran = [self.run("dart", "pub", "get", "--offline"), self.run("dart", "analyze")]
        ran += [self.run("dart", "compile", "kernel", config, "-o", "../out", "../entry.dart")]
        ran += [self.run("dart", "test", folder=name) for name in PACKAGES]
        return all(step.returncode == 0 for step in ran)

    def verdict(self, line: str) -> tuple[str, str | None]:
        """From the start of the command to its exit, the engine's start included."""
        ran = self.run(self.cocode, "task", "run", "--json", "--mode", "verify", "--exec", line)
        task = json.loads(ran.stdout)
        return task["status"], task["reason"]

    def measure(self, package: str, is_broken: bool, samples: Samples) -> None:
        file = self.root / package / "lib/src/unit0.dart"
        before = file.read_bytes()
        with timed(samples["cocode"]):
            verdict = self.verdict(self.edit(package, is_broken))
        file.write_bytes(before)
        self.run(self.cocode, "engine", "stop")
        expected = ("failed", "build failed") if is_broken else ("completed", None)
        if verdict != expected:
            raise RuntimeError(f"of an edit in {package} cocode said {verdict}")

    def measure_offline(self, samples: Samples) -> None:
        pubspec = self.root / "pubspec.yaml"
        before = pubspec.read_bytes()
        with timed(samples["cocode"]):
            verdict = self.verdict("echo 'dependencies: {http: any}' >> pubspec.yaml")
        pubspec.write_bytes(before)
        self.run(self.cocode, "engine", "stop")
        if verdict != ("awaiting_approval", "not verified: the network is unreachable"):
            raise RuntimeError(f"with no network cocode said {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cocode", type=Path, default=Path("target/release/cocode"))
    parser.add_argument("--lines", type=int, default=50000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    results: dict[str, Samples] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        root = Path(scratch).resolve() / "workspace"
        write_workspace(root, args.lines, args.seed)
        bench = Bench(str(args.cocode.resolve()), root, closed.getsockname()[1])
        # These fill both sides' caches.
        for warm_up in ["pub get --offline", "analyze"]:
            bench.run("dart", *warm_up.split())
        bench.measure("core", False, defaultdict(list))
        for _ in range(args.runs):
            for is_broken, kind in [(False, "edit"), (True, "error")]:
                in_turn: list[float] = []
                bench.in_turn(is_broken, in_turn)
                for package in EDITED:
                    results[f"{kind} in {package}"]["in turn"] += in_turn
                    bench.measure(package, is_broken, results[f"{kind} in {package}"])
            bench.measure_offline(results["no network"])

    stats = summaries(results)
    table = [["case", "cocode p50 (ms)", "in turn", "ratio"]]
    for case, found in stats.items():
        own, peer = found["cocode"]["p50"], found.get("in turn", {}).get("p50")
        table.append([case, number(own), *([number(peer), f"{own / peer:.2f}"] if peer else "--")])
    emit(stats, table)


if __name__ == "__main__":
    main()
