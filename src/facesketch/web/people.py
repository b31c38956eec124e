"""Routes that enrol people and look after them."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from facesketch.errors import SettingsError
from facesketch.gallery.enrolment import Enrolment
from facesketch.gallery.history import Event
from facesketch.gallery.metadata import Metadata
from facesketch.gallery.people import Person
from facesketch.gallery.removal import Removal
from facesketch.inputs.images import Encoded, encode_image
from facesketch.inputs.listing import passed_over_summary
from facesketch.web.jobs import Job
from facesketch.web.previews import image_response
from facesketch.web.shelf import BUILTIN
from facesketch.web.workspace import Number, Shared

router = APIRouter(tags=["Gallery"])


class Signed(BaseModel):
    """Who is making a change, and why, for the history."""

    operator: str | None = None
    reason: str = ""


class Enrolling(Signed):
    batch: str
    file_column: str | None = None
    person_column: str | None = None
    booking_column: str | None = None
    dates: str | None = None
    by_folder: bool = False
    aligned: bool = False
    kind: str | None = None
    dry_run: bool = False
    readmit: bool = False


class Change(Signed):
    id: str
    details: dict[str, str] = {}
    rename: str | None = None


class Merging(Signed):
    ids: list[str]
    into: str


class Moving(Signed):
    to: str
    photo: Number | None = None
    booking: str | None = None


class Accepting(Signed):
    photo: Number
    to: str | None = None


class Removing(Signed):
    ids: list[str] = []
    bookings: list[str] = []
    photos: list[Number] = []
    queries: list[Number] = []
    related_too: bool = False
    dry_run: bool = False


@router.post("/enrolments")
async def enroll(shared: Shared, asked: Enrolling) -> dict[str, str]:
    """A job that enrols a batch's photos, with its table if it has one. It uses the batch up."""
    batch = shared.store.batch(asked.batch)

    def work(job: Job) -> None:
        tables, so_far = batch.of("table"), Enrolment()
        if len(tables) > 1:
            raise SettingsError("an enrolment takes one table, but several were sent")
        columns = asked.file_column, asked.person_column, asked.dates, asked.booking_column
        job.result = vars(so_far)  # what a cancelled job reports
        settings = {"by_folder", "aligned", "kind", "dry_run", "readmit", "operator", "reason"}
        summary = shared.gallery.enroll(
            batch.of("photos"),
            metadata=Metadata(tables[0].read(), *columns) if tables else None,
            report=so_far.add,
            **asked.model_dump(include=settings),
        )
        job.result = {
            **vars(summary),
            "passed_over": list(map(str, summary.passed_over)),
            "passed_over_summary": passed_over_summary(summary.passed_over),
        }

    return shared.store.start(Job("enrolment", work), batch, consuming=True)


@router.get("/people")
def people(
    shared: Shared, find: str = "", after: str = "", limit: Annotated[int, Query(ge=1, le=200)] = 24
) -> dict[str, Any]:
    """A page of people in order of ID. Pass `next` as `after` for the following page."""
    page = shared.gallery.page(find, after, limit + 1)
    following = page[limit - 1].id if len(page) > limit else None
    return {"people": [asdict(person) for person in page[:limit]], "next": following}


@router.patch("/people")
def update(shared: Shared, change: Change) -> Person:
    """Correct some of a person's details, where a blank clears one, or give them another ID."""
    return shared.gallery.update(change.id, **change.model_dump(exclude={"id"}))


@router.get("/held")
def held(shared: Shared) -> list[Person]:
    """The people who have a booking that waits for a decision."""
    return shared.gallery.held()


@router.post("/acceptances")
def accept(shared: Shared, asked: Accepting) -> Person:
    """Let a held photo and its booking join the person they came for, or the ID `to`."""
    return shared.gallery.accept(**asked.model_dump())


@router.post("/moves")
def move(shared: Shared, asked: Moving) -> Person:
    """Give one photo, or one booking with its details, to another ID."""
    return shared.gallery.move(**asked.model_dump())


@router.post("/merges")
def merge(shared: Shared, asked: Merging) -> Person:
    """Give these people's bookings to the person `into`."""
    return shared.gallery.merge(*asked.ids, **asked.model_dump(exclude={"ids"}))


@router.post("/removals")
def remove(shared: Shared, asked: Removing) -> Removal:
    """Erase people, bookings, photos or logged queries for good, and list what may be theirs too.

    Beside `bookings` or `photos`, the `ids` only say whose those must be.
    """
    return shared.gallery.remove(*asked.ids, **asked.model_dump(exclude={"ids"}))


@router.get("/history")
def history(
    shared: Shared,
    person: str | None = None,
    before: Number | None = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 25,
) -> list[Event]:
    """What was done to the gallery, or to one person, the newest first."""
    return shared.gallery.history(person, before, limit)


@router.get("/photos/{photo}", response_class=Response)
def portrait(shared: Shared, photo: Number) -> Response:
    """An enrolled photo's face in the frame, or an attachment."""
    return image_response(shared.gallery.portrait(photo))


@router.get("/photos/{photo}/sketch", response_class=Response)
async def portrait_sketch(shared: Shared, photo: Number, style: str = BUILTIN) -> Response:
    """A model-drawn sketch of it."""

    def work(_: list[Encoded]) -> bytes | None:
        if (held := shared.gallery.portrait(photo)) is None:
            return None
        return encode_image(
            shared.shelf.get(style).sketch(Encoded("photo", held), aligned=True, size=600)
        )

    return image_response(await shared.workload.run(work))
