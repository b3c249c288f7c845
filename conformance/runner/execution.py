"""Runs tests, each in processes of its own, and shows progress."""

import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Timer

from . import packages
from .model import Status, Test
from .results import Result, Results
from .session import Crashed, Interrupted, Session, TimedOut


@dataclass(frozen=True)
class Limits:
    jobs: int
    test_seconds: Callable[[str], float]
    run_seconds: float | None


def environment(scratch: Path) -> dict[str, str]:
    """Programs lose the kernels that they cached with an older driver. Drivers keep their caches."""
    cache = packages.user_folder("XDG_CACHE_HOME", ".cache")
    kept = {
        "VULCL_DATA_DIR": packages.DATA,
        "VULCL_CACHE_DIR": cache / "vulcl",
        "MESA_SHADER_CACHE_DIR": cache,
        "POCL_CACHE_DIR": cache / "pocl",
    }
    fresh = dict.fromkeys(("XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "TMPDIR"), scratch)
    return {name: str(value) for name, value in {**kept, **os.environ, **fresh}.items()}


def run_one(test: Test, log: Path, seconds: float, interrupted: Event) -> Result | None:
    """A test that is interrupted has no result."""
    if interrupted.is_set():
        return None
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    start = time.monotonic()
    status: Status
    with tempfile.TemporaryDirectory(prefix="conformance-", ignore_cleanup_errors=True) as scratch:
        session = Session(log, Path(scratch), environment(Path(scratch)), start + seconds, interrupted)
        try:
            status = test.body(session)
        except Interrupted:
            return None
        except TimedOut:
            status = "timeout"
            session.note(f"\nstopped after {seconds:g} s")
        except Crashed as crash:
            status = "crash"
            session.note(f"\n{crash}")
        except (OSError, ValueError):
            # The program is missing, or left no output that can be read.
            status = "fail"
            session.note(traceback.format_exc())
    return Result(test.name, status, round(time.monotonic() - start, 2))


def run_all(
    tests: list[Test], results: Results, limits: Limits, remark: Callable[[Result], str]
) -> list[Result]:
    """Returns the results of the tests that ended before Ctrl-C or the run's time limit."""
    interrupted = Event()
    timer = Timer(limits.run_seconds or 0, interrupted.set)
    if limits.run_seconds is not None:
        timer.start()
    ended: list[Result] = []
    with ThreadPoolExecutor(limits.jobs) as pool:
        try:
            futures = [
                pool.submit(
                    run_one, test, results.log(test.name), limits.test_seconds(test.name), interrupted
                )
                for test in tests
            ]
            for future in as_completed(futures):
                if result := future.result():
                    results.add(result)
                    ended.append(result)
                    line = f"{result.status:7} {result.seconds:6.1f} s  {result.name}  {remark(result)}"
                    print(f"[{len(ended)}/{len(tests)}] {line}".rstrip(), file=sys.stderr, flush=True)
        except KeyboardInterrupt:
            print("interrupted; --resume goes on from here", file=sys.stderr)
        finally:
            interrupted.set()
            timer.cancel()
    return ended
