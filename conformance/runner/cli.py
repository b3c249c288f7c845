"""The command line."""

import argparse
import os
import signal
import sys
from collections import Counter
from pathlib import Path

from . import device, report
from .execution import Limits, run_all
from .expectations import Expectations
from .model import FAILURES, HERE, Request, Test, UsageError
from .results import Result, Results
from .selection import matches, reaches, read_list
from .suites import SUITES

SLOW_FACTOR = 10


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="conformance/run",
        description="Runs outside suites on the first OpenCL device, and compares with its expectations.",
        epilog=f"Suites: {', '.join(SUITES)}. "
        "Exit status: 1 for a new failure, 2 for bad usage, 3 if tests are left.",
    )
    add = parser.add_argument
    add(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help="a suite, a folder of tests, a test or a glob (default: all)",
    )
    add("--cts", type=Path, metavar="DIR", help="where the Khronos CTS was built")
    add("--quick", action="store_true", help="only the tests of lists/quick.txt")
    add(
        "--slow",
        action="store_true",
        help=f"also the tests of lists/slow.txt, with {SLOW_FACTOR} times the time limit",
    )
    add("--driver", metavar="LIBRARY", help="test this driver, such as libpocl.so.2")
    add("--expect", metavar="DEVICE", help="a folder of expectations/ (default: named after the device)")
    add(
        "--results",
        type=Path,
        metavar="DIR",
        default=HERE.parents[1] / "target/conformance",
        help="for results and logs",
    )
    add("--jobs", "-j", type=int, default=1, metavar="N", help="tests at once (default: 1)")
    add(
        "--timeout", type=float, default=300, metavar="SECONDS", help="the limit for each test (default: 300)"
    )
    add("--stop-after", type=float, metavar="SECONDS", help="the limit for the whole run")
    add("--record", action="store_true", help="write the results into the expectations")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--resume", action="store_true", help="run only the tests that have no result yet")
    mode("--retry", action="store_true", help="run only the tests that failed")
    mode("--report", action="store_true", help="run nothing, and count the results at hand")
    mode("--list", action="store_true", help="print the tests' names")
    mode(
        "--compare",
        action="append",
        metavar="DEVICE",
        help="run nothing, and count this device's expectations; repeat it for more columns",
    )
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def collect(options: argparse.Namespace) -> list[Test]:
    """In the order of the patterns. Only the suites that they reach are installed."""
    patterns = [pattern.rstrip("/") for pattern in options.patterns]
    quick = read_list("quick")
    everything = [name for name in SUITES if name != "cts" or options.cts]
    patterns = patterns or (quick if options.quick else everything)
    request = Request(patterns, options.cts)
    known = [test for name, tests in SUITES.items() if reaches(name, patterns) for test in tests(request)]
    chosen: dict[str, Test] = {}
    for pattern in patterns:
        found = {test.name: test for test in known if matches(test.name, [pattern])}
        if not found:
            raise UsageError(f"no test matches `{pattern}`; the suites are {', '.join(SUITES)}")
        chosen |= found
    tests = [test for test in chosen.values() if not options.quick or matches(test.name, quick)]
    if not tests:
        raise UsageError("none of these tests is on the quick list")
    return tests


def run(options: argparse.Namespace) -> int:
    if options.driver:
        os.environ |= device.only_driver(
            os.path.abspath(options.driver) if "/" in options.driver else options.driver
        )
    tests = collect(options)
    names = [test.name for test in tests]
    if options.list:
        print(*names, sep="\n")
        return 0
    if options.compare:
        devices = {name: Expectations(name) for name in options.compare}
        if unknown := [name for name, expectations in devices.items() if not expectations.tests]:
            raise UsageError(f"there are no expectations for {', '.join(unknown)}")
        print(report.comparison(names, devices))
        return 0

    device_name = options.expect or device.identify()
    expectations = Expectations(device_name)
    results = Results(options.results.absolute() / device_name)
    earlier = options.resume or options.retry or options.report
    outcome = {name: results.latest[name] for name in names if earlier and name in results.latest}
    slow = read_list("slow")

    def is_due(name: str) -> bool:
        # A slow test that is named outright is wanted.
        if options.report or (matches(name, slow) and not options.slow and name not in options.patterns):
            return False
        return name in outcome and outcome[name].status in FAILURES if options.retry else name not in outcome

    def remark(result: Result) -> str:
        if expectations.is_new_failure(result):
            return "NEW"
        cause = expectations.cause(result.name)
        return "mended" if expectations.is_mended(result) else f"(expected: {cause.owner})" if cause else ""

    due = [test for test in tests if is_due(test.name)]
    print(f"{len(due)} tests to run on {device_name}; logs are in {results.folder}", file=sys.stderr)
    limits = Limits(
        options.jobs,
        lambda name: options.timeout * (SLOW_FACTOR if matches(name, slow) else 1),
        options.stop_after,
    )
    ended = run_all(due, results, limits, remark)
    outcome |= {result.name: result for result in ended}

    print(report.table(names, outcome, expectations))
    for result in outcome.values():
        if expectations.is_new_failure(result):
            print(f"new failure: {result.name} ({result.status}), see {results.log(result.name)}")
        elif expectations.is_mended(result):
            print(f"now passes: {result.name}")
    counts = Counter(report.column(result, expectations) for result in outcome.values())
    expected = len(outcome) - counts["pass"] - counts["skip"] - counts["new failure"]
    print(f"{expected} failed as expected, {len(names) - len(outcome)} not run")
    print(f"{counts['pass']} passed, {counts['new failure']} failed, {counts['skip']} skipped")
    if options.record:
        expectations.record(outcome.values())
    return 1 if counts["new failure"] else 3 if len(ended) < len(due) else 0


def main() -> int:
    # The tests are in sessions of their own, so the runner must live to stop them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run(parse())
    except (UsageError, OSError) as error:
        print(f"conformance/run: {error}", file=sys.stderr)
        return 2
