"""Tables of measurements, and the statistics that compare predictions with them."""

import csv
import io
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from locations import OUTSIDE_DATA

from .simulator import Settings, SimulatorError, in_parallel

HARDWARE_DATA = OUTSIDE_DATA / "reference" / "hardware"

Row = dict[str, str]
# A row's prediction under a preset with these overrides; None if the row cannot be modelled.
Predictor = Callable[[Row, Settings], float | None]


def read_table(path: Path) -> list[Row]:
    data = path.read_bytes()
    text = data.decode(
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"
    )
    header = text.lstrip().partition("\n")[0]
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=header.count))
    cells = [[cell.strip() for cell in line] for line in lines if "".join(line).strip()]
    if len(cells) < 2:
        raise SimulatorError(f"{path}: expected a header and at least one row")
    blanks = [""] * len(cells[0])
    return [dict(zip(cells[0], line + blanks, strict=False)) for line in cells[1:]]


def write_table(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def whole(row: Row, column: str) -> int:
    """A cell that must hold a whole number, which pandas may have written as "16.0"."""
    number = float(row[column])
    if not number.is_integer() or number < 0:
        raise ValueError(f"{column} is {row[column]}, but must be a whole number")
    return int(number)


@dataclass(frozen=True)
class Point:
    row: Row
    measured: float
    predicted: float

    @property
    def error(self) -> float:
        return abs(self.predicted / self.measured - 1)


def compare(
    rows: Sequence[Row], predict: Predictor, column: str, settings: Settings | None = None
) -> list[Point]:
    """A point for each row that can be modelled; `column` holds what was measured."""
    values = in_parallel(lambda row: predict(row, settings or {}), rows)
    return [
        Point(row, float(row[column]), value)
        for row, value in zip(rows, values, strict=True)
        if value is not None
    ]


def mean_error(points: Iterable[Point]) -> float:
    return statistics.fmean(point.error for point in points)


def grouped(points: Iterable[Point], key: Callable[[Row], str]) -> dict[str, list[Point]]:
    groups = defaultdict(list)
    for point in points:
        groups[key(point.row)].append(point)
    return dict(groups)


def spearman(points: Sequence[Point]) -> float:
    """Rank correlation. Ties share their mean rank, and a constant side gives 0."""

    def ranks(values: list[float]) -> list[float]:
        return [sum(x < value for x in values) + values.count(value) / 2 for value in values]

    try:
        return statistics.correlation(
            ranks([point.measured for point in points]),
            ranks([point.predicted for point in points]),
        )
    except statistics.StatisticsError:
        return 0
