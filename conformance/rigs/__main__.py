"""The command line of `ci/drivers`."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from runner.model import UsageError
from runner.selection import matches, reaches

from . import machines, programs, tables, trial
from .catalogue import ANV, INTEL_SHIM, RIGS, Rig
from .programs import Program

LOGS = machines.ROOT / "target/rigs"


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="ci/drivers",
        usage="%(prog)s [OPTION...] [PROGRAM...]\n       %(prog)s --rigs RIG -- COMMAND...",
        description="Builds kernels on other GPUs' drivers, or runs a command there. See docs/devices.md.",
        epilog=f"rigs: {', '.join(RIGS)}",
    )
    add = parser.add_argument
    groups = ", ".join(programs.GROUPS)
    add(
        "programs", nargs="*", metavar="PROGRAM", help=f"a .cl file, or a glob within {groups} (default: all)"
    )
    add("-r", "--rigs", help="names, drivers or globs, with commas between (default: all)")
    add("--options", default="", help="the build options of .cl files, as in --options='-DN=4'")
    add("-k", "--kernels", action="store_true", help="print each kernel's numbers")
    add("-j", "--jobs", type=int, default=2, help="rigs at once (default: 2)")
    add("--seconds", type=float, default=120, help="the limit for one build or pipeline (default: 120)")
    arguments = parser.parse_intermixed_args(words)
    if arguments.jobs < 1 or not arguments.seconds > 0:
        parser.error("--jobs and --seconds must be positive")
    return arguments


def chosen_rigs(patterns: str | None) -> list[Rig]:
    if patterns is None:
        has_intel = bool(os.environ.get(INTEL_SHIM))
        if not has_intel:
            print(f"NOT trying Intel's rigs: {INTEL_SHIM} is not set", file=sys.stderr)
        return [rig for rig in RIGS.values() if has_intel or rig.driver is not ANV]
    names: list[str] = []
    for pattern in patterns.split(","):
        found = [name for name in RIGS if matches(name, [pattern, f"{pattern}-*"])]
        if not found:
            raise UsageError(f"no rig matches `{pattern}`; there are {', '.join(RIGS)}")
        names += found
    return [RIGS[name] for name in dict.fromkeys(names)]


class Choice:
    """The programs that the command line names."""

    def __init__(self, words: list[str], options: str) -> None:
        files = [Path(word) for word in words if word.endswith(".cl")]
        self.patterns = [word for word in words if not word.endswith(".cl")] if words else ["*"]
        self.groups = [group for group in programs.GROUPS if reaches(group, self.patterns)]
        self.files = [programs.of_file(file, options) for file in files]
        for group in self.groups:
            programs.set_up(group)
        names = [program.name for group in self.groups for program in programs.GROUPS[group]({"cl_khr_fp64"})]
        for pattern in self.patterns:
            if not any(matches(name, [pattern]) for name in names):
                raise UsageError(
                    f"no program matches `{pattern}`; the groups are {', '.join(programs.GROUPS)}"
                )

    def on(self, rig: Rig, features: set[str]) -> list[Program]:
        # Only a case has arguments with which it can be run.
        groups = [group for group in self.groups if group == "cases" or not rig.executes]
        listed = (program for group in groups for program in programs.GROUPS[group](features))
        return [program for program in listed if matches(program.name, self.patterns)] + self.files


def build(rigs: list[Rig], arguments: argparse.Namespace) -> int:
    choice = Choice(arguments.programs, arguments.options)
    for rig in rigs:
        trial.worker_command(rig)
    LOGS.mkdir(parents=True, exist_ok=True)
    run = partial(
        trial.run, choose=choice.on, seconds=arguments.seconds, logs=LOGS, tells_all=arguments.kernels
    )
    with ThreadPoolExecutor(arguments.jobs) as pool:
        trials = list(pool.map(run, rigs))
    print(tables.devices(trials), tables.kernels(trials), sep="\n\n")
    outcomes = [outcome for each in trials for outcome in each.outcomes]
    built, failed = sum(outcome.is_built for outcome in outcomes), sum(bool(o.faults) for o in outcomes)
    print(f"\nWhat each driver printed is in {LOGS}", file=sys.stderr)
    print(f"{built} passed, {failed} failed, {len(outcomes) - built - failed} skipped", file=sys.stderr)
    return int(failed > 0 or built == 0)


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    arguments, command = parse(words[:split]), words[split + 1 :]
    if split == len(words):
        return build(chosen_rigs(arguments.rigs), arguments)
    rigs = chosen_rigs(arguments.rigs) if arguments.rigs else []
    if len(rigs) != 1 or not command or arguments.programs:
        raise UsageError("a command needs one rig and no programs: ci/drivers --rigs RIG -- COMMAND...")
    line = machines.command(rigs[0], command, {})
    return os.execvp(line[0], line)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except UsageError as error:
        print(f"ci/drivers: {error}", file=sys.stderr)
        sys.exit(2)
