"""Tables of counts, in Markdown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from .expectations import OWNERS, Expectations
from .model import FAILURES
from .results import Result

COLUMNS = ("pass", "skip", *(f"fail: {owner}" for owner in OWNERS), "new failure", "not run")
# The CTS list splits these suites into a folder for each set of arguments.
FAMILIES = {"cts/image_": "cts/images", "cts/allocations_": "cts/allocations"}


def column(result: Result | None, expectations: Expectations) -> str:
    if result is None:
        return "not run"
    if expectations.is_new_failure(result):
        return "new failure"
    cause = expectations.cause(result.name)
    return f"fail: {cause.owner}" if cause and result.status in FAILURES else result.status


def table(names: Iterable[str], results: Mapping[str, Result], expectations: Expectations) -> str:
    """Ends a run. It has a row for each folder one level below a suite, and no empty column."""
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name in names:
        rows["/".join(name.split("/")[:-1][:2])][column(results.get(name), expectations)] += 1
    total: Counter[str] = sum(rows.values(), Counter())
    columns = [heading for heading in COLUMNS if total[heading]]
    cells = [["suite", *columns], ["---", *("--:" for _ in columns)]]
    for label, counts in (*rows.items(), ("all", total)):
        cells.append([label, *(str(counts[heading] or "") for heading in columns)])
    return markdown(cells)


def suite_of(name: str) -> str:
    if not name.startswith("cts/"):
        return name.split("/")[0]
    families = (family for prefix, family in FAMILIES.items() if name.startswith(prefix))
    return next(families, name.rsplit("/", 1)[0])


def counts_cell(names: list[str], expectations: Expectations) -> str:
    """Passes, failures and skips, then in brackets the tests without a result."""
    statuses = Counter(expectations.tests[name].status for name in names if name in expectations.tests)
    if not statuses:
        return ""
    failures, missing = sum(statuses[status] for status in FAILURES), len(names) - statuses.total()
    return f"{statuses['pass']} / {failures} / {statuses['skip']}" + (f" ({missing})" if missing else "")


def comparison(names: list[str], devices: Mapping[str, Expectations]) -> str:
    """Committed expectations, with a row for each suite and a column for each device."""
    rows: defaultdict[str, list[str]] = defaultdict(list)
    for name in names:
        rows[suite_of(name)].append(name)
    cells = [["suite", "tests", *devices], ["---", "--:", *("--:" for _ in devices)]]
    for label, tests in (*rows.items(), ("all", names)):
        cells.append([label, str(len(tests)), *(counts_cell(tests, each) for each in devices.values())])
    return markdown(cells)


def markdown(cells: list[list[str]]) -> str:
    widths = [max(map(len, cells_below)) for cells_below in zip(*cells, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
