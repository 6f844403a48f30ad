"""Times commands under cocode's confinement, in one run with the same commands outside it.

Every cocode figure is a whole `cocode task run --exec` on a live engine, so it includes the
client, the task's journal and the snapshots. Prints JSON to stdout and a table to stderr.
Run it with PYTHONPATH=benches/peers.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from checkpoint_baseline import edit, syncfs, timed
from make_dart import write_package
from report import Samples, emit, number, summarise
from shadow_git import METHODS, Repo

BARE_BUBBLEWRAP = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc sh -c :".split()
DART_FILES = 1000
# The most that cocode's time may be, as a multiple of the other's.
TARGETS = {"start": 10, "analyze": 1.2, "format": 1.5, "lease": 2}


class Workspace:
    def __init__(self, cocode: Path, scratch: Path, file_count: int, level: str) -> None:
        self.cocode, self.tree, home = cocode, scratch / "package", scratch / "home"
        self.files = write_package(self.tree, file_count)
        settings = home / "cocode"
        settings.mkdir(parents=True)
        (settings / "config.toml").write_text(f"[sandbox]\nlevel = '{level}'\n")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "COCODE_HOME": str(settings)}
        self.env["DASH__SUPPRESS_ANALYTICS"] = "true"

    def run(self, *command: str | Path) -> bytes:
        return subprocess.check_output(command, cwd=self.tree, env=self.env, stderr=subprocess.PIPE)

    def delegate(self, line: str, into: list[float]) -> int:
        """Returns the number of snapshots."""
        self.run(self.cocode, "task", "run", "--checks", "none", "--exec", ":")
        with timed(into):
            task = self.run(self.cocode, *"task run --json --checks none --exec".split(), line)
        return len(json.loads(task)["snapshots"])


@contextmanager
def workspace(cocode: Path, file_count: int, level: str) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as scratch:
        made = Workspace(cocode, Path(scratch).resolve(), file_count, level)
        syncfs(made.tree)
        try:
            yield made
        finally:
            made.run(cocode, "engine", "stop")


def measure_start(space: Workspace, runs: int) -> Samples:
    samples: Samples = defaultdict(list)
    for _ in range(5 * runs):
        space.delegate(":", samples["cocode"])
        with timed(samples["other"]):
            space.run(*BARE_BUBBLEWRAP)
    return samples


def measure_analyze(space: Workspace, runs: int) -> Samples:
    """With the analyzer's cache warm, where reading files is the largest share of its work."""
    samples: Samples = defaultdict(list)
    line = "dart analyze --no-fatal-warnings"
    space.run("sh", "-ec", f"dart pub get --offline; {line}")
    for _ in range(runs):
        space.delegate(line, samples["cocode"])
        with timed(samples["other"]):
            space.run("sh", "-c", line)
    return samples


def measure_format(space: Workspace, runs: int) -> Samples:
    """Every file needs rewriting, to a content that history has not stored yet."""
    samples: Samples = defaultdict(list)
    rng = random.Random(3)

    def spoil() -> None:
        for path in space.files:
            path.write_bytes(path.read_bytes() + f"const  c{rng.getrandbits(48)}=0;\n".encode())
        syncfs(space.tree)

    space.run("sh", "-ec", "dart pub get --offline; dart format .")
    for _ in range(runs):
        spoil()
        if space.delegate("dart format .", samples["cocode"]) != len(space.files):
            raise RuntimeError("some formatted files have no snapshot")
        spoil()
        with timed(samples["other"]):
            space.run("sh", "-c", "dart format .")
    return samples


def measure_lease(space: Workspace, runs: int) -> Samples:
    """A command that changes one file, against the faster shadow-git checkpoint of one."""
    samples: Samples = defaultdict(list)
    rng = random.Random(4)
    time.sleep(2.1)  # both re-read files that are as new as their index
    project = Repo(space.tree / ".git", space.tree)
    project.init()
    project.git("add", ".")
    project.git("commit", "--quiet", "-m", "initial")
    for name in ("gemini", "opencode"):
        shadow = METHODS[name](space.tree.with_name(f"{name}.git"), space.tree)
        shadow.first()
        syncfs(space.tree)
        for _ in range(runs):
            edit(rng.sample(space.files, 1), rng)
            with timed(samples[name]):
                shadow.checkpoint()
    for path in rng.sample(space.files, runs):
        if space.delegate(f"echo // >>{path.relative_to(space.tree)}", samples["cocode"]) != 1:
            raise RuntimeError("the edit has no snapshot")
    samples["other"] = min(samples["gemini"], samples["opencode"], key=sum)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cocode", type=Path, help="a release build")
    parser.add_argument("--cases", nargs="*", default=list(TARGETS), choices=TARGETS)
    parser.add_argument("--files", type=int, nargs="*", default=[500, 50000])
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    cases = {
        "start": (measure_start, "gated", args.files),
        "analyze": (measure_analyze, "gated", [DART_FILES]),
        "format": (measure_format, "gated", [DART_FILES]),
        "lease": (measure_lease, "leased", args.files),
    }

    stats = {}
    table = [["case", "files", "cocode p50 (ms)", "other", "ratio", "target"]]
    for case in args.cases:
        measure, level, sizes = cases[case]
        for count in sizes:
            with workspace(args.cocode.resolve(), count, level) as space:
                found = {who: summarise(times) for who, times in measure(space, args.runs).items()}
            stats[f"{case} {count}"] = found
            own, other = found["cocode"]["p50"], found["other"]["p50"]
            figures = [number(own), number(other), f"{own / other:.2f}", str(TARGETS[case])]
            table.append([case, str(count), *figures])
    emit(stats, table)


if __name__ == "__main__":
    main()
