"""Writing CSV and HTML in which users' text stays text."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def counted(number: int, singular: str, plural: str = "") -> str:
    """A number with its noun, as in "1 photo" and "1,200 photos"."""
    return f"{number:,} {singular if number == 1 else plural or f'{singular}s'}"


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def csv_bytes(rows: Iterable[Sequence[object]], *, for_excel: bool = False) -> bytes:
    """Rows as a UTF-8 CSV file. `for_excel` adds the byte-order mark that Excel needs."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8")


def media_type(image: bytes) -> str:
    return "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"


def data_url(image: bytes) -> str:
    return f"data:{media_type(image)};base64,{base64.b64encode(image).decode()}"


def page_bytes(template: Path, **values: Any) -> bytes:
    """Render a Jinja `template`, which extends `report_base.html`, as a self-contained page."""
    import jinja2

    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters["data_url"] = data_url
    return pages.get_template(template.name).render(values).encode()
