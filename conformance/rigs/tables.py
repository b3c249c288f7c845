"""The results, as Markdown."""

from collections.abc import Sequence

from .outcomes import Outcome
from .trial import Trial

FEATURES = {
    "images": "images",
    "cl_khr_fp64": "double",
    "cl_khr_fp16": "half",
    "cl_khr_int64_base_atomics": "64-bit atomics",
    "sub-groups": "sub-groups",
    "svm": "SVM",
    "denormals": "denormals",
    "fma": "fma",
}


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def devices(trials: Sequence[Trial]) -> str:
    rows = [
        [
            trial.rig.name,
            trial.device,
            trial.profile.removesuffix("_PROFILE").lower(),
            ", ".join(word for feature, word in FEATURES.items() if feature in trial.features),
        ]
        for trial in trials
    ]
    return table(["rig", "device", "profile", "features"], rows)


def group_of(outcome: Outcome) -> str:
    return outcome.name.partition(":")[0].partition("/")[0]


def kernels(trials: Sequence[Trial]) -> str:
    rows = []
    for trial in trials:
        for group in dict.fromkeys(map(group_of, trial.outcomes)):
            members = [outcome for outcome in trial.outcomes if group_of(outcome) == group]
            built = [outcome for outcome in members if outcome.is_built]
            failed = sum(bool(outcome.faults) for outcome in members)
            skipped = sum(outcome.lacks is not None for outcome in members)
            sums = sum(kernel.instructions for kernel in built), sum(kernel.spills for kernel in built)
            code = [f"{number:,}" if built and not trial.rig.executes else "" for number in sums]
            how = "run" if trial.rig.executes else "compiled"
            rows.append([trial.rig.name, group, f"{len(built)} {how}", str(failed), str(skipped), *code])
    return table(["rig", "programs", "kernels", "failed", "skipped", "instructions", "spills"], rows)
