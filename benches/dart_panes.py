"""Times the Problems, Run and Debug panes with the real Dart SDK, on small to very large inputs.

Prints JSON to stdout and a table to stderr. Needs PYTHONPATH=benches/peers and `dart` on PATH.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from driver import Driver
from pty_process import PtyProcess, now
from report import emit, number

ALT_M, DOWN, PAGE_DOWN = "\x1bm", "\x1b[B", "\x1b[6~"
F5, CTRL_F5, F9, F10, SHIFT_F8 = "\x1b[15~", "\x1b[15;5~", "\x1b[20~", "\x1b[21~", "\x1b[19;2~"
# Found in raw output, so that no screen model takes a core from a program that prints.
END_MARK, TYPED_MARK = "§", "¤"
PATIENCE = 90
# Reloading and debugging need the VM service, which has a cost of its own.
PTY_RUNS: dict[str, list[str]] = {
    "on a bare pty": [],
    "there, with a VM service": ["--enable-vm-service=0/127.0.0.1", "--no-serve-devtools"],
}
Figures = dict[str, float]

PRINTER = """void main() {
  for (var i = 0; i < COUNT; i++) print('line $i of a program that has much to say');
  print('\\u00a7');
}
"""
DEBUGGED = """int descend(int depth, List<String> list, Map<int, String> map) {
  if (depth > 0) return descend(depth - 1, list, map) + 1;
  var turn = 0;
  turn++;
  turn++;
  turn++;
  turn++;
  turn++;
  return turn;
}

void main() {
  final list = List.generate(COUNT, (i) => 'item $i');
  print(descend(COUNT ~/ 20, list, {...list.asMap()}));
}
"""


@dataclass
class Bench:
    cocode: Path
    dart: Path
    home: Path

    def package(self, files: dict[str, str]) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.home))
        files = files | {"pubspec.yaml": "name: sample\nenvironment: {sdk: ^3.6.0}\n"}
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        self.on_a_pty(folder, "dependencies!", "pub", "get", "--offline")
        return folder

    def start(self, folder: Path, *command: str) -> PtyProcess:
        path = f"PATH={self.dart.parent}:{os.defpath}"
        return PtyProcess(["env", path, "CI=true", *command], self.home, folder=folder)

    def on_a_pty(self, folder: Path, last_words: str, *args: str) -> float:
        with closing(self.start(folder, str(self.dart), *args)) as process:
            return (arrival(process, last_words) - process.started) * 1000

    @contextmanager
    def editing(self, folder: Path, place: str, analyses: bool) -> Iterator[Driver]:
        config = self.home / ".config/cocode/config.toml"
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(f"[editor]\nlanguage_server = {str(analyses).lower()}\n")
        with closing(self.start(folder, str(self.cocode), place)) as process:
            yield Driver(process, timeout=PATIENCE)


def arrival(process: PtyProcess, text: str) -> float:
    """When `text` comes. The output up to it is dropped."""
    deadline, tail = now() + PATIENCE, b""
    while now() < deadline and process.read(PATIENCE):
        arrived, data = process.chunks.pop()
        if text.encode() in tail + data:
            return arrived
        tail = data[-len(text.encode()) :]
    raise TimeoutError(f"{text} did not come in {PATIENCE} s")


def press(driver: Driver, keys: str, pattern: str) -> float:
    return driver.press(keys, partial(driver.screen.shows, pattern))


def click(driver: Driver, text: str, pattern: str) -> float:
    rows = enumerate(driver.screen.rows(), start=1)
    cell = next(f"{row.index(text) + 1};{y}" for y, row in rows if text in row)
    return press(driver, f"\x1b[<0;{cell}M\x1b[<0;{cell}m", pattern)


def problems(bench: Bench, count: int) -> Figures:
    files: dict[str, str] = defaultdict(str)
    for index in range(count):
        files[f"lib/part{index // 100:03}.dart"] += f"int value{index} = missing{index};\n"
    files["lib/clean.dart"] = "const clean = 1;\n"
    # Two copies, because the analyzer remembers what it found at a path.
    alone = bench.on_a_pty(bench.package(files), "found.", "analyze")
    with bench.editing(bench.package(files), "lib/clean.dart", analyses=True) as driver:
        counted = driver.wait(partial(driver.screen.shows, f"✗ {count} "))
        figures = {"all counted": (counted - driver.process.started) * 1000, "dart analyze": alone}
        driver.settle(window=0.3)
        figures["open the pane"] = press(driver, ALT_M, "'missing0'")
        row = driver.screen.cursor.y
        figures["select the next"] = driver.press(DOWN, lambda: driver.screen.cursor.y != row)
        if not driver.screen.shows(last := f"'missing{count - 1}'"):
            figures["page to the end"] = press(driver, PAGE_DOWN * (count // 8), last)
        figures["go to the last"] = press(driver, SHIFT_F8, f"value{count - 1} =")
    return figures


def run(bench: Bench, count: int) -> Figures:
    folder = bench.package({"bin/main.dart": PRINTER.replace("COUNT", str(count))})
    figures = {}
    with bench.editing(folder, "bin/main.dart", analyses=False) as driver:
        driver.wait(partial(driver.screen.shows, "void main"))
        started = driver.send(CTRL_F5)
        figures["to the last line"] = (arrival(driver.process, END_MARK) - started) * 1000
    for name, options in PTY_RUNS.items():
        figures[name] = bench.on_a_pty(folder, END_MARK, "run", *options, "bin/main.dart")
    return figures


def flood(bench: Bench, _: int) -> Figures:
    folder = bench.package({"bin/main.dart": PRINTER.replace("i < COUNT", "")})
    with bench.editing(folder, "bin/main.dart", analyses=False) as driver:
        driver.wait(partial(driver.screen.shows, "void main"))
        driver.send(CTRL_F5)
        arrival(driver.process, "Starting")
        driver.wait(partial(driver.screen.shows, r"line \d{6}"))
        times = []
        for _key in range(20):
            until = now() + 0.05
            while now() < until:
                driver.process.read(0.01)
            sent = driver.send(TYPED_MARK)
            times.append((arrival(driver.process, TYPED_MARK) - sent) * 1000)
    return {"a key, median": statistics.median(times), "a key, slowest": max(times)}


def debug(bench: Bench, count: int) -> Figures:
    folder = bench.package({"bin/main.dart": DEBUGGED.replace("COUNT", str(count))})
    with bench.editing(folder, "bin/main.dart:4", analyses=False) as driver:
        driver.wait(partial(driver.screen.shows, "int descend"))
        press(driver, F9, "●")
        figures = {"start and stop": press(driver, F5, "│ +turn = 0 ")}
        steps = [press(driver, F10, f"│ +turn = {turn} ") for turn in range(1, 6)]
        figures["step"] = statistics.median(steps)
        figures["open a map"] = click(driver, "▸ map", '0 -> "item 0"')
        figures["open a list"] = click(driver, "▸ list", r'\[0\] = "item 0"')
    return figures


PANES: dict[str, tuple[Callable[[Bench, int], Figures], list[int]]] = {
    "problems": (problems, [10, 5_000, 50_000]),
    "run": (run, [100, 100_000, 1_000_000]),
    "flood": (flood, [1]),
    "debug": (debug, [10, 10_000, 100_000]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cocode", type=Path)
    parser.add_argument("--panes", nargs="+", choices=PANES, default=list(PANES))
    options = parser.parse_args()
    dart = shutil.which("dart")
    assert dart, "put `dart` on PATH"
    results, rows = {}, [["ms", "small", "large", "ten times that"]]
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(options.cocode.resolve(), Path(dart).resolve(), Path(home).resolve())
        if "problems" in options.panes:
            problems(bench, 10)  # The analyzer's first run also reads the SDK.
        for pane in options.panes:
            measure, sizes = PANES[pane]
            results[pane] = by_size = {size: measure(bench, size) for size in sizes}
            rows.append([f"**{pane}**", *(f"{size:,}" for size in sizes)])
            for step in by_size[sizes[-1]]:
                found = (figures.get(step) for figures in by_size.values())
                rows.append([step, *("" if ms is None else number(ms) for ms in found)])
    emit(results, [row + [""] * (len(rows[0]) - len(row)) for row in rows])


if __name__ == "__main__":
    main()
