"""Times every command and pane once over, on real sources, at small to very large sizes.

The workspace is a folder of Dart files, such as the SDK's lib/, hard-linked as often as it takes.
Prints JSON to stdout and a table to stderr. Run it with PYTHONPATH=benches/peers.
"""

import argparse
import functools
import itertools
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from checkpoint_baseline import timed
from driver import Driver
from pty_process import PtyProcess
from report import Samples, emit, number, summarise

ESC = "\x1b[27u"
# The keys that open each pane or dialog, what shows once it is ready, and the keys that leave it.
PANES = [
    ("palette", "\x1bOP", "New task", ESC),
    ("a file by name, first matches", "\x10core", r"> core +[1-9]\d*/", ESC),
    ("a file by name, among all", "\x10zz_needle", r"> zz_needle +[1-9]\d*/\d+ ", "\r"),
    ("search the workspace", "\x1bOSneedleWord", r"1 (match|result)", ESC),
    ("new task", "\x0e", "Done by", ESC),
    ("review", "\x12", "hunk 1 of", ""),
    ("timeline", "\x1bOR", "Attempt 0", ""),
    ("terminal", "\x14", r"[$#] ", ""),
]


def fill(tree: Path, sources: list[Path], count: int) -> None:
    for index, source in enumerate(itertools.islice(itertools.cycle(sources), count)):
        folder = tree / f"lib/area{index // 5000}/part{index // 50}"
        if index % 50 == 0:
            folder.mkdir(parents=True)
        # The files that get edited are their own, as in a real workspace.
        if index < 5000:
            shutil.copyfile(source, folder / f"{index}_{source.name}")
        else:
            os.link(source, folder / f"{index}_{source.name}")
    (tree / "pubspec.yaml").write_text("name: sample\n")
    (tree / "lib/zz_needle.dart").write_text("const needleWord = 1;\n")
    (tree / "plan.md").write_text("## Tasks\n" + "- A step\n" * max(1, count // 2500))


def time_panes(cocode: str, tree: Path, samples: Samples) -> None:
    process = PtyProcess([cocode, "pubspec.yaml"], tree.parent, folder=tree)
    driver = Driver(process, timeout=60)
    try:
        shown = driver.wait(lambda: driver.screen.shows("name: sample"))
        samples["start"].append((shown - process.started) * 1000)
        driver.wait(lambda: driver.screen.shows("needs you"))
        for pane, keys, ready, leave in PANES:
            driver.settle()
            samples[pane].append(driver.press(keys, functools.partial(driver.screen.shows, ready)))
            driver.send(leave)
    finally:
        process.close()


def measure(cocode: str, tree: Path, edits: int, runs: int) -> Samples:
    samples: Samples = defaultdict(list)

    def run(step: str, *args: str) -> None:
        env = {"PATH": os.defpath, "HOME": str(tree.parent), "COCODE_NOTIFICATIONS": "off"}
        with timed(samples[step]):
            command = [cocode, *step.split(), *args]
            ran = subprocess.run(command, cwd=tree, env=env, check=False, capture_output=True)
        if ran.returncode:
            raise RuntimeError(f"{step}: {(ran.stdout + ran.stderr)[-1000:]!r}")

    files = itertools.islice(sorted((tree / "lib/area0").rglob("*.dart")), edits)
    (tree / "edited.txt").write_text("".join(f"{path.relative_to(tree)}\n" for path in files))
    for task in map(str, range(1, runs + 1)):
        run("task run", "--checks", "none", "--exec", "xargs sed -i '1i // Edited.' <edited.txt")
        time_panes(cocode, tree, samples)
        for step in ["show", "log", "diff", "approve", "rollback", "redo", "rollback"]:
            run(f"task {step}", task)
        for step in ["task list", "brief", "hotspots", "doctor", "keys"]:
            run(step)
        run("search", "Edited")
        run("plan", "plan.md")
        run("new", str(tree.parent / f"new{task}"), "--brick", "dart_package")
        run("gc", "--all")
        run("engine stop")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--cocode", default="target/release/cocode")
    parser.add_argument("--files", type=int, nargs="*", default=[500, 50_000, 500_000])
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    cocode = str(Path(args.cocode).resolve())

    medians: dict[str, dict[int, float]] = defaultdict(dict)
    for count in args.files:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            shutil.copytree(args.sources, root / "sources")
            fill(root / "package", sorted((root / "sources").rglob("*.dart")), count)
            for step, times in measure(cocode, root / "package", count // 250, args.runs).items():
                medians[step][count] = summarise(times)["p50"]
    table = [["p50 (ms)", *(f"{count} files, {count // 250} edited" for count in args.files)]]
    table += [[step, *map(number, by_size.values())] for step, by_size in medians.items()]
    emit(medians, table)


if __name__ == "__main__":
    main()
