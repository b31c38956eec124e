"""Routes that search, and read the log."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Response, UploadFile

from facesketch.cases.cases import Cases
from facesketch.faces.face import Choice, Face
from facesketch.gallery.results import SearchResult
from facesketch.inputs.images import Encoded
from facesketch.web.previews import image_response
from facesketch.web.workspace import Number, Shared

router = APIRouter(tags=["Search"])


async def _casework(shared: Shared, operator: str | None = None) -> Cases:
    return Cases(shared.gallery, operator)


Casework = Annotated[Cases, Depends(_casework)]


class SearchForm:
    """The form of a search or of a sitting. Its query is some pictures, or a stored `sketch`."""

    def __init__(
        self,
        shared: Shared,
        images: list[UploadFile] | None = None,
        uploads: Annotated[list[str] | None, Form(description="IDs, in place of images")] = None,
        sketch: Annotated[Number | None, Form(description="In place of either")] = None,
        top: Annotated[int, Form(le=500)] = 20,
        where: Annotated[list[str] | None, Form(description="Filters, as sex=female")] = None,
        hide: Annotated[list[str] | None, Form(description="Regions to leave out")] = None,
        kind: Annotated[str | None, Form(description="sketch or photo")] = None,
        aligned: Annotated[bool, Form()] = False,
        eyes: Annotated[list[str] | None, Form(description="X1,Y1,X2,Y2 for each image")] = None,
        face: Annotated[int | None, Form()] = None,
        case: Annotated[str, Form()] = "",
        operator: Annotated[str | None, Form()] = None,
    ) -> None:
        self.cases, self.sketch, self.kind = Cases(shared.gallery, operator), sketch, kind
        self.uploads = shared.store.given(images, uploads) if sketch is None else []
        self.options: dict[str, Any] = {
            "top": top,
            "where": where,
            "hide": hide or (),
            "case": case,
        }
        self._aligned, self._eyes, self._face = aligned, eyes or [], face

    def faces(self, files: list[Encoded]) -> list[Face]:
        typed_eyes = [*self._eyes, *[None] * len(files)]
        return [
            Choice.typed(self._aligned, own, self._face).only(file)
            for file, own in zip(files, typed_eyes, strict=False)
        ]


@router.post("/searches")
async def search(
    shared: Shared,
    form: Annotated[SearchForm, Depends()],
    version: Annotated[Number | None, Form(description="Of the sketch; else its latest")] = None,
    edit_of: Annotated[Number | None, Form(description="The search that this edits")] = None,
    show: Annotated[bool, Form(description="False withholds the candidates")] = True,
) -> dict[str, Any]:
    """Search with one or more sketches of one suspect, and log it."""

    def work(files: list[Encoded]) -> SearchResult:
        if form.sketch is not None:
            return form.cases.search(form.sketch, version=version, show=show, **form.options)
        faces, operator = form.faces(files), form.cases.operator
        return shared.gallery.search(
            faces, kind=form.kind, operator=operator, edit_of=edit_of, show=show, **form.options
        )

    return (await shared.workload.run(work, form.uploads)).to_json()


@router.get("/searches")
def log(
    shared: Shared, before: Number | None = None, limit: Annotated[int, Query(ge=1, le=200)] = 25
) -> list[dict[str, Any]]:
    """The log, the newest first."""
    return [result.to_json() for result in shared.gallery.searches(before, limit)]


def with_case(cases: Cases, result: SearchResult) -> dict[str, Any]:
    """A result as JSON, with its candidates and its case's shortlist as they are now."""
    case = cases.case_of(result.number)
    return {
        **result.to_json(),
        "case": case.name,
        "people": list(map(asdict, case.candidates())),
        "shortlist": list(map(asdict, case.shortlist())),
        "reviewed_only": list(map(asdict, case.reviewed_only())),
    }


@router.get("/searches/{number}")
def entry(cases: Casework, number: Number) -> dict[str, Any]:
    """A logged search with its sketch and its case. Candidates that nobody has seen stay hidden."""
    result = cases.gallery.result(number)
    sketch = cases.sketch(result.sketch)
    flagged = next((version.number for version in sketch.versions if version.after_showing), None)
    about = {"latest": sketch.versions[-1].number, "flagged_from": flagged, "seen": sketch.seen}
    return {**with_case(cases, result), **about, "edits": cases.entry(number).edits}


@router.post("/searches/{number}/showing")
def reveal(cases: Casework, number: Number) -> dict[str, Any]:
    """A logged search with its candidates. The log notes that they were shown."""
    return cases.gallery.reveal(number, operator=cases.operator).to_json()


@router.put("/searches/{number}/shortlist/{rank}")
def shortlist(cases: Casework, number: Number, rank: Number, listed: bool = True) -> None:
    """Put a candidate on the shortlist of the search's case, or take them off it."""
    cases.gallery.shortlist(number, rank, listed, operator=cases.operator)


@router.get("/searches/{number}/queries/{place}", response_class=Response)
def query_image(shared: Shared, number: Number, place: Number) -> Response:
    """One of a search's queries, from 0, in the frame."""
    return image_response(shared.gallery.query_image(number, place))
