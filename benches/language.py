"""Times keys with and without the language server, and a completion list from the server's reply.

Prints JSON to stdout and a table to stderr. Needs PYTHONPATH=benches/peers and `dart` on PATH.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from driver import Driver
from make_dart import dart_source
from profiles import BACKSPACE, KITTY_ESC
from pty_process import PtyProcess, now
from report import emit, number, summarise

MOST_KEY_RATIO = 1.2
MOST_LIST_MS = 1000 / 60
WORD = "atLeastOn"
# An error on the line, so that its message is carried along by every key.
PROBE = "Object probe() => [missing, ];"
CTRL_SPACE, END, LEFT = "\x00", "\x1b[F", "\x1b[D"
Samples = dict[str, list[float]]


def relay(log: str, command: list[str]) -> None:
    """Stands between cocode and the server, and notes when each completion list was complete."""
    server = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert server.stdout
    header = b""
    while line := server.stdout.readline():
        header += line
        if not line.strip():
            body = server.stdout.read(int(header.split()[1]))
            if b'"isIncomplete"' in body:
                Path(log).write_text(str(now()))
            sys.stdout.buffer.write(header + body)
            sys.stdout.buffer.flush()
            header = b""


@contextmanager
def editing(cocode: Path, home: Path, lines: int, dart: Path | None) -> Iterator[Driver]:
    """cocode with the caret in the middle of a file, once the server is idle if there is one."""
    source = dart_source(lines).splitlines()
    middle = next(
        i for i in range(lines // 2, lines) if source[i].startswith("///") and not source[i - 1]
    )
    source.insert(middle, PROBE)
    shutil.rmtree(home / ".config", ignore_errors=True)
    folder = Path(tempfile.mkdtemp(dir=home))
    (folder / "pubspec.yaml").write_text("name: sample\nenvironment: {sdk: ^3.6.0}\n")
    (folder / "sample.dart").write_text("\n".join(source) + "\n")
    path = f"PATH={dart.parent if dart else ''}:{os.defpath}"
    process = PtyProcess(
        ["env", path, "CI=true", str(cocode), f"sample.dart:{middle + 1}"], home, folder=folder
    )
    try:
        driver = Driver(process, timeout=120)
        driver.wait(
            lambda: driver.screen.shows("Undefined name" if dart else "no analysis|cannot start")
        )
        driver.send(END + LEFT * 2)
        driver.settle(window=0.5)
        yield driver
    finally:
        process.close()


def type_words(driver: Driver, keys: int) -> list[float]:
    """Types and erases a name at a person's pace, so that the server works between the keys."""
    pace, times = random.Random(1), list[float]()
    lengths = [*range(1, len(WORD) + 1), *reversed(range(len(WORD)))]
    for index in range(keys):
        step = index % len(lengths)
        key = WORD[step] if step < len(WORD) else BACKSPACE
        shown = rf"missing, {WORD[: lengths[step]]}\];"
        times.append(driver.press(key, partial(driver.screen.shows, shown)))
        driver.watch(lambda: False, pace.uniform(0.02, 0.14))
    return times


def show_lists(driver: Driver, log: Path, count: int) -> list[float]:
    """With nothing typed, the list is the longest that the server gives."""

    def is_shown() -> bool:
        return driver.screen.shows(r" [ƒTvpk] [A-Za-z]")

    times = []
    for _ in range(count):
        driver.send(CTRL_SPACE)
        times.append((driver.wait(is_shown) - float(log.read_text())) * 1000)
        driver.press(KITTY_ESC, lambda: not is_shown())
    return times


def measure(cocode: Path, home: Path, lines: int, keys: int, runs: int) -> Samples:
    dart, log, relayed = shutil.which("dart"), home / "replied", home / "bin/dart"
    assert dart, "put `dart` on PATH"
    relayed.parent.mkdir(exist_ok=True)
    command = shlex.join([sys.executable, str(Path(__file__).resolve()), "--relay", str(log), dart])
    relayed.write_text(
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(":".join(sys.path))} exec {command} "$@"\n'
    )
    relayed.chmod(0o755)
    samples: Samples = defaultdict(list)
    for _ in range(runs):
        for name, server in (("key_without", None), ("key_with", Path(dart))):
            with editing(cocode, home, lines, server) as driver:
                samples[name] += type_words(driver, keys)
    with editing(cocode, home, lines, relayed) as driver:
        samples["list"] = show_lists(driver, log, 20)
    return samples


def main() -> None:
    if sys.argv[1:2] == ["--relay"]:
        return relay(sys.argv[2], sys.argv[3:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cocode", type=Path)
    parser.add_argument("--lines", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--keys", type=int, default=72)
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    results, rows = {}, [["lines", "ms", "median", "p99", "target"]]
    with tempfile.TemporaryDirectory() as home:
        for lines in options.lines:
            samples = measure(
                options.cocode.resolve(), Path(home), lines, options.keys, options.runs
            )
            results[lines] = found = {name: summarise(times) for name, times in samples.items()}
            most = {
                "key_with": MOST_KEY_RATIO * found["key_without"]["p50"],
                "list": MOST_LIST_MS,
            }
            for name, figures in found.items():
                verdict = ""
                if name in most:
                    is_met = figures["p50"] <= most[name]
                    verdict = number(most[name]) + (" met" if is_met else " MISSED")
                rows.append(
                    [str(lines), name, number(figures["p50"]), number(figures["p99"]), verdict]
                )
    emit(results, rows)


if __name__ == "__main__":
    main()
