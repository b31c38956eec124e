"""Routes that search, and read the log."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Response, UploadFile

from facesketch.cases.cases import Cases
from facesketch.cases.export import export
from facesketch.cases.report import Contents
from facesketch.faces.face import Choice
from facesketch.gallery.results import SearchResult
from facesketch.inputs.images import Encoded
from facesketch.web.previews import image_response
from facesketch.web.workspace import Number, Shared

router = APIRouter(tags=["Search"])


@router.post("/searches")
async def search(
    shared: Shared,
    images: list[UploadFile],
    top: Annotated[int, Form(le=500)] = 20,
    where: Annotated[list[str] | None, Form(description="Filters, as sex=female")] = None,
    hide: Annotated[list[str] | None, Form(description="Regions to leave out")] = None,
    kind: Annotated[str | None, Form(description="sketch or photo")] = None,
    aligned: Annotated[bool, Form()] = False,
    eyes: Annotated[list[str] | None, Form(description="X1,Y1,X2,Y2 for each image")] = None,
    face: Annotated[int | None, Form()] = None,
    case: Annotated[str, Form()] = "",
    operator: Annotated[str | None, Form()] = None,
    edit_of: Annotated[Number | None, Form(description="The search that this edits")] = None,
    show: Annotated[bool, Form(description="False withholds the candidates")] = True,
) -> dict[str, Any]:
    """Search with one or more sketches of one suspect, and log it."""

    def work(files: list[Encoded]) -> SearchResult:
        marks = [*(eyes or []), *[None] * len(files)]
        faces = [
            Choice.typed(aligned, own, face).only(file)
            for file, own in zip(files, marks, strict=False)
        ]
        return shared.gallery.search(
            faces,
            top,
            where=where,
            hide=hide or (),
            kind=kind,
            case=case,
            operator=operator,
            edit_of=edit_of,
            show=show,
        )

    return (await shared.workload.run(work, shared.store.given(images))).to_json()


@router.get("/searches")
def log(
    shared: Shared, before: Number | None = None, limit: Annotated[int, Query(ge=1, le=200)] = 25
) -> list[dict[str, Any]]:
    """The log, the newest first."""
    return [result.to_json() for result in shared.gallery.searches(before, limit)]


@router.post("/searches/{number}/showing")
def reveal(shared: Shared, number: Number) -> dict[str, Any]:
    """A logged search with its candidates. The log notes that they were shown."""
    return shared.gallery.reveal(number).to_json()


@router.put("/searches/{number}/shortlist/{rank}")
def shortlist(shared: Shared, number: Number, rank: Number, listed: bool = True) -> None:
    """Put a candidate on the search's shortlist, or take them off it."""
    shared.gallery.shortlist(number, rank, listed)


@router.get("/searches/{number}/queries/{place}", response_class=Response)
def query_image(shared: Shared, number: Number, place: Number) -> Response:
    """One of a search's queries, from 0, in the frame."""
    return image_response(shared.gallery.query_image(number, place))


@router.get("/searches/{number}/report.{kind}", response_class=Response)
def report(shared: Shared, number: Number, kind: Literal["html", "csv"]) -> Response:
    """The printable report, or the CSV. This counts as showing the candidates."""
    content = export(Cases(shared.gallery).parts([number]), kind, Contents())
    saved = {"Content-Disposition": f'attachment; filename="search-{number}.{kind}"'}
    return Response(content, media_type=f"text/{kind}", headers=saved)
