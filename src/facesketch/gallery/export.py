"""Search results as a printable report, or for a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from facesketch.errors import SettingsError
from facesketch.files import PathLike, write_whole
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.results import SearchResult, in_words
from facesketch.reports import csv_bytes, page_bytes


def export_format(suffix: str) -> str:
    kind = suffix.lower().lstrip(".")
    if kind not in ("html", "csv"):
        raise SettingsError(f"an export is .html or .csv, not {suffix!r}")
    return kind


def export(gallery: Gallery, results: Sequence[SearchResult], kind: str) -> bytes:
    if export_format(kind) == "html":
        template = Path(__file__).with_name("report.html")
        return page_bytes(template, gallery=gallery, results=results, in_words=in_words)
    names = sorted({name for result in results for one in result for name in one.details})
    rows: list[Sequence[object]] = [
        [
            *("search", "time", "operator", "case", "query", "query sha256", "filters", "matcher"),
            *("rank", "id", "source", "score", "chance", "shortlisted"),
            *(f"detail: {name}" for name in names),
            "caution",
        ]
    ]
    for result in results:
        about = [
            *(result.number, result.time, result.operator, result.case),
            "; ".join(query.name for query in result.queries),
            "; ".join(query.sha256 for query in result.queries),
            "; ".join(result.filters),
            result.matcher,
        ]
        listed: list[list[Any]] = [
            [
                *(
                    c.rank,
                    c.id or "(removed)",
                    c.source,
                    round(c.score, 4),
                    float(f"{c.chance:.3g}"),
                ),
                "yes" if c.shortlisted else "",
                *(c.details.get(name) for name in names),
            ]
            for c in result
        ]
        blank = [""] * (6 + len(names))
        rows += [[*about, *cells, " ".join(result.cautions)] for cells in listed or [blank]]
    return csv_bytes(rows, for_excel=True)


def write_export(gallery: Gallery, results: Sequence[SearchResult], path: PathLike) -> None:
    write_whole(path, export(gallery, results, Path(path).suffix), private=True)
