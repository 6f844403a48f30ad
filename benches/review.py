"""Times opening and scrolling the review of very large tasks, beside `git diff` of the same change.

Prints JSON to stdout and a table to stderr. Run it with PYTHONPATH=benches/peers.
"""

import argparse
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from checkpoint_baseline import timed
from driver import Driver
from make_dart import dart_source, write_package
from pty_process import PtyProcess
from report import Samples, emit, number, summarise
from shadow_git import Repo

CHANGE = "find lib -name '*.dart' -exec sed -i 's/final /var /' {} +"
PAGE_DOWN, END, HOME, F4, CTRL_R = "\x1b[6~", "\x1b[F", "\x1b[H", "\x1bOS", "\x12"


def press(driver: Driver, keys: str) -> float:
    before = driver.screen.rows()[5:-1]
    return driver.press(keys, lambda: driver.screen.rows()[5:-1] != before)


def browse(cocode: str, tree: Path, samples: Samples) -> None:
    """`open` runs from starting cocode, with no engine, to the first hunk on screen."""
    process = PtyProcess([cocode], tree.parent, folder=tree)
    driver = Driver(process, timeout=30)
    try:
        ready = driver.wait(lambda: driver.screen.shows("needs you")) - process.started
        opened = driver.press(CTRL_R, lambda: driver.screen.shows("hunk 1 of"))
        samples["open"].append(ready * 1000 + opened)
        driver.settle()
        samples["page down"] += [press(driver, PAGE_DOWN) for _ in range(40)]
        for step, keys in [("end", END), ("side by side", F4), ("start", HOME)]:
            samples[step].append(press(driver, keys))
            driver.settle()
    finally:
        process.close()


def measure(cocode: str, tree: Path, runs: int) -> Samples:
    def run(*args: str) -> None:
        env = {"PATH": os.environ["PATH"], "HOME": str(tree.parent)}
        subprocess.run([cocode, *args], cwd=tree, env=env, check=True, capture_output=True)

    project = Repo(tree / ".git", tree)
    project.init()
    project.git("add", ".")
    run("task", "run", "--checks", "none", "--exec", CHANGE)
    samples: Samples = defaultdict(list)
    for _ in range(runs):
        run("engine", "stop")
        with timed(samples["git diff"]):
            project.git("diff")
        browse(cocode, tree, samples)
    run("engine", "stop")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cocode", default="target/release/cocode")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    cocode = str(Path(args.cocode).resolve())

    stats = {}
    for case, files, lines in [("1,000 files", 1000, 0), ("100,000 lines", 1, 100_000)]:
        with tempfile.TemporaryDirectory() as scratch:
            tree = Path(scratch).resolve() / "package"
            paths = write_package(tree, files)
            if lines:
                paths[0].write_text(dart_source(lines), "utf-8")
            stats[case] = {k: summarise(v) for k, v in measure(cocode, tree, args.runs).items()}
    table = [["task", "step", "p50 (ms)", "worst"]]
    for case, steps in stats.items():
        table += [[case, step, number(v["p50"]), number(v["max"])] for step, v in steps.items()]
    emit(stats, table)


if __name__ == "__main__":
    main()
