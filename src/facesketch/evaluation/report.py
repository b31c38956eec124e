"""What a protocol found, as one HTML page, as JSON and as CSV."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import facesketch
from facesketch.evaluation.cache import package_fingerprint
from facesketch.evaluation.datasets import Images
from facesketch.faces.sheet import contact_sheet
from facesketch.files import printable
from facesketch.inputs.images import encode_image
from facesketch.outputs import write_output
from facesketch.reports import csv_bytes, page_bytes

FILES = "results.csv", "report.json", "report.html"
_COLUMNS = "table", "row", "column", "ours", "published"
_DECIMALS = 4  # in the CSV and the JSON
_MOST_X_TICKS, _Y_TICKS = 10, 5


@dataclass(frozen=True)
class Cell:
    ours: float | None
    published: float | None = None
    spread: float | None = None


@dataclass
class Table:
    """Figures by row and column, and the results for single faces that they were made from.

    name: its key in the CSV and the JSON.
    digits: the decimals that the page shows.
    spread: what ± means here, "sd" or "ci95". It ends the name of the spreads' table in the CSV.
    faces: `faces[face][row, column]` is one face's result, or None if it has none.
    """

    name: str
    title: str
    about: str
    digits: int
    spread: str
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)
    faces: dict[str, dict[tuple[str, str], float | None]] = field(default_factory=dict)

    def put(
        self,
        row: str,
        column: object,
        ours: float | None,
        published: float | None = None,
        spread: float | None = None,
    ) -> None:
        self.cells[row, str(column)] = Cell(ours, published, spread)

    def put_draws(
        self, row: str, column: object, draws: Sequence[float], published: float | None
    ) -> None:
        """The mean of a figure over random splits, with its standard deviation."""
        self.put(row, column, float(np.mean(draws)), published, float(np.std(draws, ddof=1)))

    def put_row(self, row: str, values: Mapping[Any, float]) -> None:
        for column, value in values.items():
            self.put(row, column, value)

    def put_faces(self, row: str, names: Sequence[str], columns: Mapping[str, Iterable]) -> None:
        """Each column has a value for each named face. One that is not finite becomes None."""
        for column, values in columns.items():
            for name, value in zip(names, values, strict=True):
                kept = float(value) if np.isfinite(value) else None
                kept = int(kept) if kept is not None and column.endswith("rank") else kept
                self.faces.setdefault(printable(name), {})[row, column] = kept

    def labels(self, axis: int) -> list[str]:
        """The rows' labels (axis 0) or the columns' (axis 1), in the order that they were put."""
        return list(dict.fromkeys(key[axis] for key in self.cells))

    def face_columns(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(key for results in self.faces.values() for key in results))

    def as_text(self) -> list[list[str]]:
        """A row of headings and then our figures, for a terminal."""
        ours = {key: self.shown(c.ours) for key, c in self.cells.items() if c.ours is not None}
        columns = self.labels(1)
        rows = [[row, *(ours.get((row, one), "") for one in columns)] for row in self.labels(0)]
        return [["", *columns], *rows]

    def shown(self, value: float, digits: int | None = None) -> str:
        return str(value) if isinstance(value, int) else f"{value:.{digits or self.digits}f}"


@dataclass(frozen=True)
class Curves:
    """A line chart. Each of `lines` has a value for each of `x`."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float]
    lines: Mapping[str, Sequence[float] | np.ndarray]

    def layout(self) -> dict[str, object]:
        """The lines' points and the axes' (position, value) ticks, on a plot of 100×100 units."""
        values = np.concatenate([np.asarray(line, float) for line in self.lines.values()])
        x_range, y_range = (self.x[0], self.x[-1] + 1e-9), (values.min(), values.max() + 1e-9)
        xs = np.interp(self.x, x_range, (0, 100))
        points = {
            name: list(zip(xs, np.interp(np.asarray(line), y_range, (100, 0)), strict=False))
            for name, line in self.lines.items()
        }
        step = -(-len(xs) // _MOST_X_TICKS)
        x_ticks = zip(xs[::step], self.x[::step], strict=True)
        y_ticks = zip(np.linspace(100, 0, _Y_TICKS), np.linspace(*y_range, _Y_TICKS), strict=True)
        return {"points": points, "x": [*x_ticks], "y": [*y_ticks]}


@dataclass(frozen=True)
class Pictures:
    title: str
    jpeg: bytes


@dataclass
class Report:
    """A protocol's tables, charts and pictures, in the order of the page.

    notes: how the figures were measured.
    missing: cautions about the data, such as a set that is absent.
    skipped: each file of a researcher's own set that was unpaired or unusable, with the reason.
    fingerprint: a hash of the code and weights, which tells two builds of one version apart.
    """

    title: str
    notes: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    parts: list[Table | Curves | Pictures] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    version: str = field(default_factory=lambda: facesketch.__version__)
    fingerprint: str = field(default_factory=package_fingerprint)

    @property
    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]

    def table(
        self, name: str, title: str, about: str = "", digits: int = 1, spread: str = "sd"
    ) -> Table:
        """Add an empty table, and return it to be filled."""
        self.parts.append(table := Table(name, title, about, digits, spread))
        return table

    def pictures(self, title: str, columns: Mapping[str, Images], count: int = 3) -> None:
        """Add `count` rows of pictures, spread evenly over the faces in `columns`."""
        total = min(map(len, columns.values()))
        faces = np.unique(np.linspace(0, total - 1, min(count, total)).astype(int))
        captions = {name: name.replace("×", "x") for name in columns}  # Pillow's font has no ×
        rows = [[(columns[name][face], captions[name]) for name in columns] for face in faces]
        if rows:
            self.parts.append(Pictures(title, encode_image(contact_sheet(rows), ".jpg")))

    def rows(self) -> list[tuple[str, str, str, float | None, float | None]]:
        """Every figure, as (table, row, column, ours, published)."""
        rows = []
        for table in self.tables:
            cells = table.cells.items()
            rows += [(table.name, *key, _rounded(c.ours), c.published) for key, c in cells]
            spreads = ((key, c.spread) for key, c in cells if c.spread is not None)
            rows += [
                (f"{table.name}_{table.spread}", *key, _rounded(s), None) for key, s in spreads
            ]
        return rows

    def faces(self) -> list[dict[str, Any]]:
        """Each face's results: dicts of table, row and face, and its scores or its rank."""
        records: dict[tuple[str, str, str], dict[str, Any]] = {}
        for table in self.tables:
            for face, results in table.faces.items():
                for (row, column), value in results.items():
                    start = {"table": table.name, "row": row, "face": face}
                    records.setdefault((table.name, row, face), start)[column] = _rounded(value)
        return list(records.values())

    def write(self, folder: Path, origin: str, overwrite: bool) -> None:
        about = ("title", "version", "fingerprint", "notes", "missing", "skipped")
        document = {
            **{key: getattr(self, key) for key in about},
            "results": [dict(zip(_COLUMNS, row, strict=True)) for row in self.rows()],
            "faces": self.faces(),
        }
        contents = (
            csv_bytes([_COLUMNS, *self.rows()]),
            json.dumps(document, indent=1).encode(),
            page_bytes(Path(__file__).with_name("report.html"), report=self),
        )
        for name, content in zip(FILES, contents, strict=True):
            write_output(folder / name, content, origin, overwrite=overwrite)


def _rounded(value: float | None) -> float | None:
    """None stands for NaN too, which JSON cannot hold."""
    if value is None or isinstance(value, int):
        return value
    return round(float(value), _DECIMALS) if np.isfinite(value) else None
