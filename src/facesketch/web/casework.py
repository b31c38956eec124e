"""Routes for cases: finding them, their shortlists and reviews, and their reports.

A sketch that is in no case yet has a shortlist, reviews and a report too. So a request that changes
these names one of the case's searches, and not the case. People are named by their numbers.
"""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Response
from pydantic import BaseModel, Field

from facesketch.cases.cases import Cases
from facesketch.cases.catalogue import CaseSummary, LogEntry
from facesketch.cases.export import export
from facesketch.cases.report import ReportOptions, ReportPart
from facesketch.web.searching import Casework
from facesketch.web.workspace import Number, Shared

router = APIRouter(tags=["Cases"])
Name = Annotated[str, Body(embed=True)]
Kind = Literal["pdf", "html", "csv"]
_MEDIA_TYPES = {"pdf": "application/pdf", "html": "text/html", "csv": "text/csv"}


class ListQuery(BaseModel):
    text: str = Field("", description="A number, or words of a case, an operator or a file name")
    by: str = Field("", description="Words of an operator's name")
    since: str | None = None
    until: str | None = None
    skip: Number = 0
    limit: int = Field(25, ge=1, le=200)

    def arguments(self) -> dict[str, Any]:
        return {**self.model_dump(exclude={"by"}), "operator": self.by}


class Review(BaseModel):
    conclusion: str = Field(description="possible, inconclusive or unlikely")
    note: str = ""
    as_shortlisted: bool = Field(False, description="Compared as shortlisted, not as searched here")


def _report_options(
    detail: Annotated[list[str] | None, Query(description="To print; by default all")] = None,
    no_details: bool = False,
    others: Annotated[str | None, Query(description="none, faces or details")] = None,
    paper: str = "A4",
) -> ReportOptions:
    return ReportOptions([] if no_details else detail, others, paper)


Options = Annotated[ReportOptions, Depends(_report_options)]


def _id_of(cases: Cases, person: int) -> str:
    return cases.gallery.person_numbered(person).id


@router.get("/cases")
def find_cases(cases: Casework, query: Annotated[ListQuery, Query()]) -> list[CaseSummary]:
    """Cases, the most recently searched first."""
    return cases.find(**query.arguments())


@router.get("/log")
def find_searches(cases: Casework, query: Annotated[ListQuery, Query()]) -> list[LogEntry]:
    """Searches and sittings, without their candidates."""
    return cases.find_searches(**query.arguments())


@router.get("/cases/{number}")
def case(cases: Casework, number: Number) -> dict[str, Any]:
    """A case with its sketches, searches, shortlist and reviews."""
    opened = cases.case(number)
    sketches = [
        {"number": sketch.number, "names": sketch.names, "latest": asdict(sketch.versions[-1])}
        for sketch in opened.sketches()
    ]
    return {
        "number": opened.number,
        "name": opened.name,
        "search": opened.search,
        "sketches": sketches,
        "searches": opened.searches(),
        "shortlist": opened.shortlist(),
        "reviewed_only": opened.reviewed_only(),
    }


@router.put("/cases/{number}/name")
def rename(cases: Casework, number: Number, name: Name) -> None:
    """Give a case another name."""
    cases.case(number).rename(name)


@router.put("/searches/{number}/case")
def file(cases: Casework, number: Number, name: Name) -> None:
    """File a search's sketch in the case of this name, which is opened if need be."""
    cases.case_of(number).file_in(name)


@router.put("/searches/{number}/people/{person}/listed")
def set_listed(
    cases: Casework, number: Number, person: Number, listed: Annotated[bool, Body(embed=True)]
) -> None:
    """Put a person on the shortlist, or take them off it."""
    opened = cases.case_of(number)
    (opened.add if listed else opened.drop)(_id_of(cases, person))


@router.post("/searches/{number}/people/{person}/reviews")
def review(cases: Casework, number: Number, person: Number, review: Review) -> None:
    """Record a review of a person who was a candidate in this search's case."""
    opened = cases.case_of(number, whole=review.as_shortlisted)
    opened.review(_id_of(cases, person), review.conclusion, review.note)


@router.post("/searches/{number}/people/{person}/readings")
def read_reviews(cases: Casework, number: Number, person: Number) -> None:
    """Open other operators' reviews of a person to this one, whose own are then not blind."""
    cases.case_of(number).read_reviews(_id_of(cases, person))


async def _report(
    shared: Shared, part: ReportPart, name: str, kind: str, options: ReportOptions
) -> Response:
    content = await shared.workload.run(lambda _: export([part], kind, options))
    saved = {"Content-Disposition": f'attachment; filename="{name}.{kind}"'}
    return Response(content, media_type=_MEDIA_TYPES[kind], headers=saved)


@router.get("/cases/{number}/report.{kind}", response_class=Response)
async def case_report(
    shared: Shared, cases: Casework, number: Number, kind: Kind, options: Options
) -> Response:
    """A case's report. Fetching it counts as reading the reviews."""
    return await _report(
        shared, ReportPart(cases.case(number), []), f"case-{number}", kind, options
    )


@router.get("/searches/{number}/report.{kind}", response_class=Response)
async def search_report(
    shared: Shared, cases: Casework, number: Number, kind: Kind, options: Options
) -> Response:
    """A search's report. Fetching it counts as showing the candidates and reading the reviews."""
    (part,) = cases.parts([number])
    return await _report(shared, part, f"search-{number}", kind, options)
