"""Times a 5 MB line, 1,000 cursors, and start-up and search in a large workspace.

Prints JSON to stdout and a table to stderr. The peers take part in the first only.
"""

import argparse
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from driver import Driver
from editor_latency import resolve
from make_dart import COLOUR_PROBE, dart_source, write_package
from profiles import BACKSPACE, Profile
from pty_process import PtyProcess, now
from report import emit, number, summarise

KEYS = 20
QUERIES = ["Basket107", r"Ticket\w+ 97\b|subtotal149\b"]
SEARCH_ENDED = r"(?<!searching:) \d+ match(es)? in|no match"
Samples = dict[tuple[str, str], list[float]]


@contextmanager
def opened(profile: Profile, path: Path, folder: Path) -> Iterator[Driver]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in profile.config.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_text(text, "utf-8")
        command = [*profile.command, str(path)]
        with closing(PtyProcess(command, Path(scratch), folder=folder)) as process:
            yield Driver(process, timeout=20)


def first_colour(driver: Driver, text: str) -> list[float]:
    """Nothing if the editor goes idle without colours."""
    shown = driver.wait(lambda: driver.screen.shows(re.escape(text)))
    is_coloured = driver.screen.is_coloured
    seen = shown if is_coloured(text) else driver.settle(lambda: is_coloured(text), window=1.0)
    driver.settle(window=0.4)
    return [] if seen is None else [(seen - driver.process.started) * 1000]


def typing(driver: Driver, after: str) -> list[float]:
    times = []
    for _ in range(KEYS):
        times.append(driver.press("z", lambda: driver.screen.shows(f"z{after}")))
        driver.press(BACKSPACE, lambda: not driver.screen.shows(f"z{after}"))
    return times


def long_line(name: str, profile: Profile, folder: Path, samples: Samples) -> None:
    start = "const String banner = 'sample'; "
    items = "".join(f"Item({n}, name: 'n{n}'), " for n in range(170_000))
    path = folder / "line.dart"
    path.write_text(f"{start}final all = [{items}]; // FINISH\n")
    with opened(profile, path, folder) as driver:
        samples[name, "5 MB line: first colour"] += first_colour(driver, start.strip())
        driver.send(profile.insert)
        driver.settle()
        samples[name, "5 MB line: key at its start"] += typing(driver, "const")
        to_end = driver.press("\x1b[F", lambda: driver.screen.shows("SH"))
        samples[name, "5 MB line: End"].append(to_end)
        driver.send("\x1b[D" * 2)
        driver.settle()
        samples[name, "5 MB line: key at its end"] += typing(driver, "SH")
        samples[name, "5 MB line: peak MiB"].append(driver.process.peak_rss_mib())


def many_cursors(profile: Profile, folder: Path, samples: Samples) -> None:
    path = folder / "large.dart"
    path.write_text(dart_source(100_000), "utf-8")
    with opened(profile, path, folder) as driver:
        first_colour(driver, COLOUR_PROBE)
        keys = profile.goto.format(line=50_000) + "\x1b[1;6B" * 999
        driver.press(keys, lambda: driver.screen.shows("1000 cursors"))
        samples["cocode", "1,000 cursors: key"] += typing(driver, "///")


def workspace(profile: Profile, path: Path, root: Path, size: str, samples: Samples) -> None:
    with opened(profile, path, root) as driver:
        samples["cocode", f"{size}: first colour"] += first_colour(driver, COLOUR_PROBE)
        listed = driver.press("\x10", lambda: driver.screen.shows(r" (\d+)/\1 "))
        samples["cocode", f"{size}: list the files"].append(listed)
        driver.send("\x03\x1bOS\x1b[20~\x1b[18~")  # the search, by regex and with case
        for query in QUERIES:
            driver.send("\x15")
            driver.settle()
            ms = driver.press(
                f"\x1b[200~{query}\x1b[201~", lambda: driver.screen.shows(SEARCH_ENDED)
            )
            samples["cocode", f"{size}: search {query}"].append(ms)
            started = now()
            subprocess.run(["rg", "-n", query, "."], cwd=root, capture_output=True, check=False)
            samples["rg", f"{size}: search {query}"].append((now() - started) * 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("editors", nargs="+", metavar="NAME[=BINARY]", help="cocode, then peers")
    parser.add_argument("--files", type=int, nargs="*", default=[50, 50_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--nvim-runtime", type=Path)
    args = parser.parse_args()
    editors = dict(resolve(spec, args.nvim_runtime) for spec in args.editors)

    samples: Samples = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(args.runs):
            for name, profile in editors.items():
                long_line(name, profile, Path(scratch), samples)
            many_cursors(editors["cocode"], Path(scratch), samples)
        for count in args.files:
            root = Path(scratch, str(count))
            path = write_package(root, count)[0]
            subprocess.run(["rg", "-c", "warms the cache", "."], cwd=root, check=False)
            os.sync()
            for _ in range(args.runs):
                workspace(editors["cocode"], path, root, f"{count} files", samples)

    stats = {key: summarise(values) for key, values in samples.items() if values}
    rows = [[what, who, number(s["p50"]), number(s["max"])] for (who, what), s in stats.items()]
    results = [{"who": who, "what": what, **s} for (who, what), s in stats.items()]
    emit(results, [["ms", "", "p50", "max"], *sorted(rows)])


if __name__ == "__main__":
    main()
