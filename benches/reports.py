"""Times start-up and the reports on a long history, in one run with ripgrep's scan of it.

Prints JSON to stdout and a table to stderr. Run it with PYTHONPATH=benches/peers.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from checkpoint_baseline import timed
from pty_process import PtyProcess
from report import Samples, emit, number, summarise

WORDS = ("cart", "total", "coupon", "router", "widget", "price", "locale", "state", "주문", "결제")
# In one task of a hundred, and in its last message, so that all the rest is searched too.
NEEDLE = "idempotency"
REPORTS = {
    "task list": ["task", "list"],
    "brief": ["brief"],
    "search": ["search", NEEDLE],
    "search, a common word": ["search", WORDS[0]],
    "hotspots": ["hotspots"],
    "task list --json": ["task", "list", "--json"],
}
FIRST_LINE = b"first_line"


def events(task: int, snapshots: int, rng: random.Random) -> Iterator[object]:
    """What the built-in agent leaves: a message, a tool call and a token count for each edit."""

    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, k=count))

    def side() -> object:
        return {"hash": rng.randbytes(32).hex(), "kind": "file", "mode": 0o644}

    def status(status: object, reason: str | None = None) -> object:
        return {"status": {"status": status, "reason": reason}}

    backend = {"agent": {"name": "local", "kind": "openai", "model": None}}
    yield {"created": {"prompt": words(20), "backend": backend, "mode": "approve", "checks": []}}
    yield {"confined": "gated"}
    yield status("running")
    files = [f"lib/src/{rng.choice(WORDS)}/file_{rng.randrange(99)}.dart" for _ in range(10)]
    for path in rng.choices(files, k=snapshots):
        yield {"spent": {"input_tokens": 900, "cached_tokens": 20000, "output_tokens": 300}}
        yield {"log": {"kind": "agent", "text": words(15)}}
        yield {"log": {"kind": "tool", "text": f"edit_file {path}"}}
        change = {"path": path, "base": side(), "result": side()}
        effect = {"edit": {"origin": "gate", "staged": []}}
        yield {"intent": {"effect": effect, "changes": [change], "folders": []}}
        yield "commit"
    yield {"log": {"kind": "agent", "text": words(80) + (f" {NEEDLE}" if task % 100 == 0 else "")}}
    yield status("verifying")
    if task % 10 == 1:
        yield status("failed", "test failed, and no retry is left")
        return
    yield status({"awaiting_approval": "completion"})
    if task % 200:
        yield status("completed")


def write_history(folder: Path, tasks: int, snapshots: int) -> None:
    folder.mkdir(parents=True)
    rng = random.Random(7)
    for task in range(1, tasks + 1):
        time = datetime.now(UTC) - timedelta(hours=tasks - task)
        head = {"schema_version": 1, "task_id": task, "time": f"{time:%FT%T.%f}000Z"}
        records = (head | {"event": event} for event in events(task, snapshots // tasks, rng))
        lines = (json.dumps(it, separators=(",", ":"), ensure_ascii=False) for it in records)
        (folder / f"{task}.jsonl").write_text("\n".join(lines) + "\n")


def start_up(cocode: str, root: Path) -> float:
    """Milliseconds until the opened file shows."""
    process = PtyProcess([cocode, "-C", str(root), "a.dart"], root.parent)
    while FIRST_LINE not in b"".join(data for _, data in process.chunks):
        if not process.read(30):
            raise RuntimeError("the file never showed")
    process.close()
    return (process.last_output - process.started) * 1000


def measure(cocode: str, home: Path, tasks: int, runs: int) -> Samples:
    """`cold` steps find no engine running, as when someone comes back."""
    samples: Samples = defaultdict(list)
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}

    def run(*command: str) -> bytes:
        done = subprocess.run(command, cwd=home / "long", env=env, check=True, capture_output=True)
        if done.stderr:
            raise RuntimeError(done.stderr.decode())
        return done.stdout

    found = json.loads(run(cocode, "search", NEEDLE, "--json"))
    if len(found) != tasks // 100 or run(cocode, "task", "list").count(b"\n") != tasks:
        raise RuntimeError("cocode does not see every task")
    (home / "list.json").write_bytes(run(cocode, "task", "list", "--json"))
    for _ in range(runs):
        for name in ("empty", "long"):
            run(cocode, "engine", "stop")
            samples[f"start-up, {name} history"].append(start_up(cocode, home / name))
        run(cocode, "task", "show", "1")
        with timed(samples["ripgrep"]):
            run("rg", "--ignore-case", "--no-ignore", NEEDLE, ".cocode/history/tasks")
        with timed(samples["cat of the JSON list"]):
            run("cat", "../list.json")
        for name, arguments in REPORTS.items():
            run(cocode, "engine", "stop")
            with timed(samples[f"{name}, cold"]):
                run(cocode, *arguments)
            run(cocode, "task", "show", "1")
            with timed(samples[f"{name}, warm"]):
                run(cocode, *arguments)
    run(cocode, "engine", "stop")
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cocode", help="a release build")
    parser.add_argument("--tasks", type=int, default=2000)
    parser.add_argument("--snapshots", type=int, default=50000)
    parser.add_argument("--runs", type=int, default=11)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        write_history(home / "long/.cocode/history/tasks", args.tasks, args.snapshots)
        for name in ("empty", "long"):
            (home / name / ".cocode").mkdir(parents=True, exist_ok=True)
            (home / name / "a.dart").write_bytes(FIRST_LINE)
        samples = measure(os.path.abspath(args.cocode), home, args.tasks, args.runs)
    stats = {step: summarise(values) for step, values in samples.items()}
    table = [["step", "p50 (ms)", "times ripgrep"]]
    for step, figures in stats.items():
        ratio = "" if "start-up" in step else f"{figures['p50'] / stats['ripgrep']['p50']:.2f}"
        table.append([step, number(figures["p50"]), ratio])
    emit(stats, table)


if __name__ == "__main__":
    main()
