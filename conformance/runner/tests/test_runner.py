"""The runner, driven through its command line on a stand-in for a CTS binary."""

import contextlib
import io
import os
import sys
import tempfile
import time
import unittest
from functools import partial
from pathlib import Path
from unittest import mock

from runner import cli
from runner.device import expectations_name
from runner.expectations import Expectations
from runner.model import FAILURES, HERE
from runner.selection import matches, read_list

BINARY = r"""#!/bin/sh
report() { echo "{\"results\": {\"test\": \"$1\"}}" > "$CL_CONFORMANCE_RESULTS_FILENAME"; }
echo "$1" >> calls
case $1 in
--list) printf '\t%s\n' passes skips fails lies silent crashes hangs ;;
passes) report pass ;;
skips) report skip ;;
fails) report fail; exit 1 ;;
lies) report fail ;;
crashes) report pass; kill -SEGV $$ ;;
hangs) sleep 60 & echo $! > child; wait ;;
esac
"""
CAUSES = "[known]\nowner = compiler\ncause = It is broken.\nevidence = A reproducer.\n"


class Runner(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="with space ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "test_api").write_text(BINARY)
        (self.folder / "test_api").chmod(0o755)
        (self.folder / "causes.ini").write_text(CAUSES)
        self.expected = self.folder / "device/cts.txt"
        self.expected.parent.mkdir()

    def run_tests(self, *arguments):
        """Returns the exit status and stdout."""
        common = [
            "--cts",
            self.folder,
            "--results",
            self.folder / "results",
            "--expect=device",
            "--timeout=1",
        ]
        with (
            mock.patch.object(sys, "argv", ["run", *map(str, common), *arguments]),
            mock.patch.object(cli, "Expectations", partial(Expectations, folder=self.folder)),
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()),
        ):
            return cli.main(), out.getvalue()

    def calls(self):
        path = self.folder / "calls"
        calls = [call for call in path.read_text().split() if call != "--list"]
        path.unlink()
        return calls

    def test_each_outcome_is_told_apart_and_recorded(self):
        status, out = self.run_tests("cts/api", "--record", "--jobs=2")
        self.assertEqual((status, out.splitlines()[-1]), (1, "1 passed, 5 failed, 1 skipped"))
        self.assertEqual(
            self.expected.read_text().splitlines(),
            [
                "crash cts/api/crashes ?",
                "fail cts/api/fails ?",
                "timeout cts/api/hangs ?",
                "fail cts/api/lies ?",
                "pass cts/api/passes",
                "fail cts/api/silent ?",
                "skip cts/api/skips",
            ],
        )

    def test_a_time_out_also_stops_the_children(self):
        self.run_tests("cts/api/hangs")
        time.sleep(0.2)
        state = Path("/proc", (self.folder / "child").read_text().strip(), "stat")
        self.assertTrue(not state.exists() or ") Z " in state.read_text())

    def test_only_a_failure_with_a_cause_is_expected(self):
        for line, test, status in [
            ("fail cts/api/fails known", "fails", 0),
            ("fail cts/api/fails ?", "fails", 1),
            ("pass cts/api/fails", "fails", 1),
            ("fail cts/api/crashes known", "crashes", 1),
            ("pass cts/api/skips", "skips", 1),
            ("fail cts/api/passes known", "passes", 0),
            ("fail cts/api/fails", "fails", 2),
        ]:
            with self.subTest(line):
                self.expected.write_text(line)
                self.assertEqual(self.run_tests(f"cts/api/{test}")[0], status)

    def test_resume_and_retry_run_only_what_is_left(self):
        self.run_tests("cts/api/passes", "cts/api/fails")
        with (self.folder / "results/device/results.jsonl").open("a") as journal:
            journal.write('\n{"name": "cts/api/sk')
        self.calls()
        three = ["cts/api/passes", "cts/api/fails", "cts/api/skips"]
        status, out = self.run_tests(*three, "--resume")
        self.assertEqual((status, self.calls()), (1, ["skips"]))
        self.assertIn("1 passed, 1 failed, 1 skipped", out)
        self.run_tests(*three, "--retry")
        self.assertEqual(self.calls(), ["fails"])

    def test_tests_left_at_the_time_limit_are_not_run_and_no_success(self):
        status, out = self.run_tests("cts/api/hangs", "cts/api/passes", "--stop-after=0.2")
        self.assertEqual(status, 3)
        self.assertIn("2 not run", out)

    def test_a_comparison_counts_expectations_and_runs_nothing(self):
        self.expected.write_text(
            "pass cts/api/passes\nfail cts/api/fails known\ncrash cts/api/crashes known\npass cts/api/gone\n"
        )
        status, out = self.run_tests("cts/api", "--compare=device")
        self.assertEqual((status, self.calls()), (0, []))
        self.assertEqual(out.splitlines()[2], "| cts/api |     7 | 1 / 2 / 0 (4) |")
        self.assertEqual(self.run_tests("cts/api", "--compare=misspelt")[0], 2)

    def test_a_pattern_that_matches_nothing_is_refused(self):
        self.assertEqual(self.run_tests("cts/api/pases")[0], 2)
        self.assertEqual(self.run_tests("nothing")[0], 2)


class Committed(unittest.TestCase):
    def setUp(self):
        self.devices = [
            Expectations(entry.name) for entry in os.scandir(HERE / "expectations") if entry.is_dir()
        ]

    def test_every_expected_failure_has_a_cause_and_every_cause_a_failure(self):
        used = {
            test.cause for device in self.devices for test in device.tests.values() if test.status in FAILURES
        }
        self.assertEqual(used, set(Expectations("").causes))

    def test_the_quick_list_names_tests_that_pass_on_lavapipe(self):
        passing = [
            name for name, test in Expectations("vulcl-llvmpipe").tests.items() if test.status == "pass"
        ]
        for pattern in read_list("quick"):
            self.assertTrue(any(matches(name, [pattern]) for name in passing), pattern)

    def test_a_device_keeps_its_name_across_versions(self):
        name = expectations_name("vulcl", "llvmpipe (LLVM 15.0.6, 256 bits)", {"VULCL_MASK": "small-device"})
        self.assertEqual(name, "vulcl-llvmpipe-small-device")

    def test_naming_the_default_compiler_changes_nothing(self):
        self.assertEqual(expectations_name("vulcl", "llvmpipe", {"VULCL_COMPILER": "auto"}), "vulcl-llvmpipe")
