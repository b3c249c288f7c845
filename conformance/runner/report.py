"""The table of counts that ends a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from .expectations import OWNERS, Expectations
from .model import FAILURES
from .results import Result

COLUMNS = ("pass", "skip", *(f"fail: {owner}" for owner in OWNERS), "new failure", "not run")


def column(result: Result | None, expectations: Expectations) -> str:
    if result is None:
        return "not run"
    if expectations.is_new_failure(result):
        return "new failure"
    cause = expectations.cause(result.name)
    return f"fail: {cause.owner}" if cause and result.status in FAILURES else result.status


def table(names: Iterable[str], results: Mapping[str, Result], expectations: Expectations) -> str:
    """Markdown, with a row for each folder one level below a suite, and no empty column."""
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        rows["/".join(name.split("/")[:-1][:2])][column(results.get(name), expectations)] += 1
    total: Counter[str] = sum(rows.values(), Counter())
    columns = [heading for heading in COLUMNS if total[heading]]
    cells = [["suite", *columns], ["---", *("--:" for _ in columns)]]
    for label, counts in (*rows.items(), ("all", total)):
        cells.append([label, *(str(counts[heading] or "") for heading in columns)])
    widths = [max(map(len, cells_below)) for cells_below in zip(*cells, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
