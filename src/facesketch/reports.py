"""Writing CSV and HTML in which users' text stays text."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


def _inert(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def csv_bytes(rows: Iterable[Sequence[object]], *, for_excel: bool = False) -> bytes:
    """Excel needs a byte-order mark to read UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8")


def media_type(image: bytes) -> str:
    return "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"


def data_url(image: bytes) -> str:
    return f"data:{media_type(image)};base64,{base64.b64encode(image).decode()}"


def page_bytes(template: Path, **values: Any) -> bytes:
    """A page that needs no other file. `template` extends `report_base.html`."""
    import jinja2

    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters["data_url"] = data_url
    return pages.get_template(template.name).render(values).encode()
