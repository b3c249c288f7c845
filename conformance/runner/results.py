"""A folder of results, written as each test ends so that a run can be resumed."""

import contextlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .model import Status


@dataclass(frozen=True)
class Result:
    name: str
    status: Status
    seconds: float


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = folder / "results.jsonl"
        self.latest: dict[str, Result] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._journal.touch()
        for line in self._journal.read_text(encoding="utf-8").splitlines():
            # A run that was killed may have left half a line.
            with contextlib.suppress(json.JSONDecodeError):
                result = Result(**json.loads(line))
                self.latest[result.name] = result

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def add(self, result: Result) -> None:
        self.latest[result.name] = result
        with self._journal.open("a", encoding="utf-8") as journal:
            # The line break comes first, so that it also ends such a half line.
            journal.write("\n" + json.dumps(asdict(result)))
