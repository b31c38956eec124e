"""Writing a case, or some of its searches, as a report or for a spreadsheet."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from facesketch.cases.document import as_html, as_pdf
from facesketch.cases.report import ReportOptions, ReportPart, report
from facesketch.errors import SettingsError
from facesketch.files import PathLike
from facesketch.gallery import log
from facesketch.gallery.results import SearchResult
from facesketch.inputs.listing import fetch
from facesketch.outputs import check_output, is_free, origin_of, write_output
from facesketch.reports import csv_bytes

_CANDIDATE_COLUMNS = "rank", "id", "source", "score", "chance", "shortlisted"


def export_format(suffix: str) -> str:
    kind = suffix.lower().lstrip(".")
    if kind not in ("pdf", "html", "csv"):
        raise SettingsError(f"an export is .pdf, .html or .csv, not {suffix!r}")
    return kind


def export(parts: Sequence[ReportPart], kind: str, options: ReportOptions) -> bytes:
    """The bytes of a report, where `kind` is "pdf", "html" or "csv".

    The searches that were named count as shown, and a PDF or HTML report counts as reading reviews.
    """
    kind = export_format(kind)
    if not parts:
        raise SettingsError("name a case or a search to export")
    options.check(parts[0].case.gallery.columns())
    for part in parts:
        for number in part.named:
            part.case.gallery.reveal(number, operator=part.case.operator)
    if kind == "csv":
        results = [result for part in parts for result in part.results() if result.shown]
        return _table(results, options)
    document = report(parts, options)
    return as_pdf(document) if kind == "pdf" else as_html(document)


def _table(results: Sequence[SearchResult], options: ReportOptions) -> bytes:
    names = sorted(
        {k for result in results for candidate in result for k in options.of(candidate.details)}
    )
    rows: list[Sequence[object]] = [
        [
            *("search", "time", "operator", "case", "query", "query sha256", "filters", "matcher"),
            *_CANDIDATE_COLUMNS,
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
                    c.id or log.REMOVED,
                    c.source,
                    round(c.score, 4),
                    float(f"{c.chance:.3g}"),
                ),
                "yes" if c.shortlisted else "",
                *(c.details.get(name) for name in names),
            ]
            for c in result
        ]
        blank, caution = [""] * (len(_CANDIDATE_COLUMNS) + len(names)), " ".join(result.cautions)
        rows += [[*about, *cells, caution] for cells in listed or [blank]]
    return csv_bytes(rows, for_excel=True)


def _origin(hashes: Iterable[str], cases: Iterable[str]) -> str:
    """What an export is made from. It may replace only one of the same queries and cases."""
    return origin_of(
        "export", *sorted(set(hashes)), "cases", *sorted(set(map(log.name_key, cases)))
    )


def check_export(path: Path, queries: Sequence[Path], case: str, *, overwrite: bool) -> None:
    """Raise now, before any search is run, if the export could not be written afterwards."""
    export_format(path.suffix)
    if not (overwrite or is_free(path)):
        hashes = (hashlib.sha256(fetch(query).content).hexdigest() for query in queries)
        check_output(path, _origin(hashes, [case]))


def write_export(
    parts: Sequence[ReportPart], path: PathLike, options: ReportOptions, *, overwrite: bool = False
) -> None:
    results = [result for part in parts for result in part.headers()]
    hashes = (query.sha256 for result in results for query in result.queries)
    origin, kind = (
        _origin(hashes, (result.case for result in results)),
        export_format(Path(path).suffix),
    )
    check_output(path, origin, overwrite=overwrite)
    write_output(path, export(parts, kind, options), origin, overwrite=overwrite, private=True)
