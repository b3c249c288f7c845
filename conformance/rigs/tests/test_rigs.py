"""No fault of a worker, a driver or a kernel is taken for a kernel that was built."""

import io
import json
import sys
import unittest

from rigs import outcomes
from rigs.catalogue import ANV, RADV, TURNIP, Driver
from rigs.outcomes import Outcome
from rigs.worker import MARK, Worker

# Does what each job's lines of Python say.
SCRIPTED_WORKER = f"""
import json, os, sys, time
def send(event, **fields): print({MARK!r} + json.dumps(dict(fields, event=event)), flush=True)
send("device")
for line in sys.stdin:
    exec(json.loads(line)["script"])
    send("done")
"""
BUILT = "Spilled SGPRs: 2\nSpilled VGPRs: 3\nInstructions: 40"


def kernel(name: str, printed: str) -> str:
    return f"send('kernel', name={name!r}); print({json.dumps(printed)});"


class Reading(unittest.TestCase):
    def setUp(self) -> None:
        self.worker = Worker([sys.executable, "-c", SCRIPTED_WORKER], 3, io.StringIO())
        self.addCleanup(self.worker.stop)

    def perform(self, script: str, driver: Driver = RADV) -> list[Outcome]:
        return outcomes.of_program("p", self.worker.perform({"script": script}), driver.statistics)

    def test_each_kernel_gets_the_numbers_of_its_first_pipeline(self) -> None:
        found = self.perform(kernel("a", f"{BUILT}\n{BUILT}0") + kernel("b", "Instructions: 7"))
        self.assertEqual(found, [Outcome("p:a", [], None, 40, 5), Outcome("p:b", [], None, 7, 0)])

    def test_spills_are_read_beside_the_count_or_from_a_listing(self) -> None:
        for driver, printed in (
            (ANV, "SIMD32 shader: 9 instructions. 1 loops. 20 cycles. 2:6 spills:fills"),
            (
                TURNIP,
                "stp.u32 p[r1.y], r4.w\nldp.u32 r0.x, p[r1.y]\nstp.f16 p[r1.y+4]\n; CL prog 1/1: 9 instr",
            ),
        ):
            self.assertEqual(self.perform(kernel("a", printed), driver), [Outcome("p:a", [], None, 9, 2)])

    def test_a_fault_is_charged_to_its_kernel_and_the_next_program_is_built(self) -> None:
        for script, cause in (
            (kernel("b", ""), "no statistics"),
            (kernel("b", f"Validation Error: [ VUID-1 ]\n{BUILT}"), "VUID-1"),
            (kernel("b", BUILT) + "send('fault', message='refused')", "refused"),
            (kernel("b", BUILT) + "os.abort()", "crashed with signal 6"),
            (kernel("b", BUILT) + "sys.exit(0)", "ended with status 0"),
            (kernel("b", BUILT) + "time.sleep(100)", "stopped after 3 s"),
        ):
            first, second = self.perform(kernel("a", BUILT) + script)
            self.assertTrue(first.is_built and not second.is_built, cause)
            self.assertIn(cause, second.faults[0])

    def test_a_skipped_or_an_empty_program_is_not_built(self) -> None:
        self.assertEqual(self.perform("send('lacks', feature='images')"), [Outcome("p", [], "images")])
        self.assertEqual(self.perform("pass"), [Outcome("p", ["the program has no kernel"])])
