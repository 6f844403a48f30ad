"""Times cocode's edit, diff and rollback in one run with shadow-git checkpoints and the floor.

Prints JSON to stdout and a table to stderr. Run it with PYTHONPATH=benches/peers.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from checkpoint_baseline import MANY, durable_floor, measure_peers, syncfs, timed
from make_dart import write_package
from report import Samples, emit, number, summaries
from shadow_git import METHODS

# cocode's step, the peers' step, and the most that their ratio may be.
TARGETS = [
    ("edit_1", "checkpoint_1", 1 / 25),
    (f"diff_{MANY}", f"diff_{MANY}", 1 / 2),
    (f"diff_{MANY}_cold", f"diff_{MANY}", 1 / 2),
    (f"rollback_{MANY}", f"restore_{MANY}", 1 / 2),
    (f"rollback_{MANY}_cold", f"restore_{MANY}", 1 / 2),
]


def build() -> dict[str, str]:
    """The paths of the release builds of `cocode` and `edit`."""
    command = "cargo build --release --bin cocode --bench edit --message-format json".split()
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built = (json.loads(line) for line in lines)
    return {item["target"]["name"]: item["executable"] for item in built if item.get("executable")}


def measure_cocode(programs: dict[str, str], tree: Path, files: list[Path], runs: int) -> Samples:
    """`cold` steps include starting the engine."""
    env = {"PATH": os.environ["PATH"], "HOME": str(tree.parent)}
    samples: Samples = defaultdict(list)
    rng = random.Random(2)

    def run(program: str, *args: str | Path) -> bytes:
        command = [programs[program], *args]
        return subprocess.run(command, cwd=tree, env=env, check=True, capture_output=True).stdout

    for task in range(1, 2 * runs + 1):
        before = {path: path.read_bytes() for path in rng.sample(files, MANY)}
        syncfs(tree)
        samples["edit_1"] += json.loads(run("edit", tree, *before))
        cold = "_cold" if task % 2 else ""
        if not cold:
            run("cocode", "task", "show", str(task))
        with timed(samples[f"diff_{MANY}{cold}"]):
            patch = run("cocode", "task", "diff", str(task))
        if cold:
            run("cocode", "engine", "stop")
        with timed(samples[f"rollback_{MANY}{cold}"]):
            run("cocode", "task", "rollback", str(task))
        run("cocode", "engine", "stop")
        if patch.count(b"diff --git") != MANY:
            raise RuntimeError("the diff lacks files")
        if any(path.read_bytes() != data for path, data in before.items()):
            raise RuntimeError("the rollback did not bring the contents back")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[500, 50000])
    parser.add_argument("--peers", nargs="*", default=["gemini", "opencode"], choices=METHODS)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--programs", nargs=2, metavar=("COCODE", "EDIT"), help="already built")
    args = parser.parse_args()
    programs = (
        dict(zip(("cocode", "edit"), args.programs, strict=True)) if args.programs else build()
    )

    results: dict[str, Samples] = {}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        results["floor"] = durable_floor(root, args.runs)
        for count in args.files:
            tree = root / f"package{count}"
            files = write_package(tree, count)
            results |= measure_peers(args.peers, tree, files, args.runs, 1)
            results[f"cocode {count}"] = measure_cocode(programs, tree, files, args.runs)

    stats = summaries(results)
    table = [["files", "step", "cocode p50 (ms)", "best peer", "ratio", "target"]]
    table += [["floor", k, number(v["p50"]), "", "", ""] for k, v in stats["floor"].items()]
    for count in args.files:
        for step, peer_step, target in TARGETS:
            own = stats[f"cocode {count}"][step]["p50"]
            best = min(stats[f"{name} {count}"][peer_step]["p50"] for name in args.peers)
            goal = f"{target:.3f}" if count == max(args.files) else ""
            table.append([str(count), step, number(own), number(best), f"{own / best:.3f}", goal])
    emit(stats, table)


if __name__ == "__main__":
    main()
