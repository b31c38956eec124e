"""Routes that show the gallery's people, and correct and remove them."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from facesketch.errors import GalleryError, NotFoundError
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.history import Event
from facesketch.gallery.lineage import CANVAS_SHAPE
from facesketch.gallery.people import Person
from facesketch.gallery.removal import Removal
from facesketch.inputs.images import Encoded, encode_image
from facesketch.web.previews import image_response
from facesketch.web.style_folder import BUILTIN
from facesketch.web.workspace import Number, Shared, Workspace

router = APIRouter(tags=["Gallery"])
_REVISION_DIGITS = 16
PersonJson = dict[str, Any]


class Attributed(BaseModel):
    """Who is making a change, and why, for the history."""

    operator: str | None = None
    reason: str = ""


class CheckedChange(Attributed):
    """A change that is refused if anybody whom it concerns has changed since the user saw them."""

    seen: Annotated[
        dict[str, str | None],
        Field(description="IDs, each with the revision that you saw, or null if nobody had it"),
    ] = {}

    def settings(self, *others: str) -> dict[str, Any]:
        return self.model_dump(exclude={"seen", *others})


class UpdateRequest(CheckedChange):
    id: str
    details: dict[str, str] = {}
    rename: str | None = None


class MergeRequest(CheckedChange):
    ids: list[str]
    into: str


class MoveRequest(CheckedChange):
    to: str
    photo: Number | None = None
    booking: str | None = None


class AcceptRequest(CheckedChange):
    photo: Number
    to: str | None = None


class RemoveRequest(CheckedChange):
    ids: list[str] = []
    bookings: list[str] | None = None
    photos: list[Number] | None = None
    queries: list[Number] = []
    related_photos: Annotated[list[Number], Field(description="Under any ID")] = []
    related_too: bool = False
    dry_run: bool = False


def _as_json(person: Person) -> PersonJson:
    """A person, with a `revision` that changes whenever anything about them does."""
    record = asdict(person)
    return {
        **record,
        "revision": hashlib.sha256(json.dumps(record).encode()).hexdigest()[:_REVISION_DIGITS],
    }


def _with_id(gallery: Gallery, person: str) -> PersonJson | None:
    try:
        return _as_json(gallery.person(person))
    except NotFoundError:
        return None


@contextmanager
def _unless_stale(shared: Workspace, request: CheckedChange) -> Iterator[Gallery]:
    with shared.changing:
        for person, revision in request.seen.items():
            if (_with_id(shared.gallery, person) or {}).get("revision") != revision:
                raise GalleryError(
                    f"the record of {person} was changed meanwhile, so nothing was done; "
                    "look at it again first"
                )
        yield shared.gallery


@router.get("/people")
def people(
    shared: Shared, find: str = "", after: str = "", limit: Annotated[int, Query(ge=1, le=200)] = 24
) -> dict[str, Any]:
    """A page of people in order of ID. Pass `next` as `after` for the following page.

    `exact` is the person whose ID is just what you `find`.
    """
    page = shared.gallery.page(find, after, limit + 1)
    return {
        "people": [_as_json(person) for person in page[:limit]],
        "next": page[limit - 1].id if len(page) > limit else None,
        "exact": _with_id(shared.gallery, find),
    }


@router.get("/people/{number}")
def person(shared: Shared, number: Number) -> PersonJson:
    """A person with their bookings. The number stays theirs whatever becomes of their ID."""
    return _as_json(shared.gallery.person_numbered(number))


@router.get("/photos/{photo}/person")
def person_with(shared: Shared, photo: Number) -> PersonJson:
    """The person who has this photo."""
    return _as_json(shared.gallery.person_with(photo))


@router.patch("/people")
def update(shared: Shared, change: UpdateRequest) -> PersonJson:
    """Correct some of a person's details, where a blank clears one, or give them another ID."""
    with _unless_stale(shared, change) as gallery:
        return _as_json(gallery.update(change.id, **change.settings("id")))


@router.get("/held")
def held(shared: Shared) -> list[PersonJson]:
    """The people who have a booking that waits for a decision."""
    return [_as_json(person) for person in shared.gallery.held()]


@router.post("/acceptances")
def accept(shared: Shared, request: AcceptRequest) -> PersonJson:
    """Let a held photo and its booking join the person they came for, or the ID `to`."""
    with _unless_stale(shared, request) as gallery:
        return _as_json(gallery.accept(**request.settings()))


@router.post("/moves")
def move(shared: Shared, request: MoveRequest) -> PersonJson:
    """Give one photo, or one booking with its details, to another ID."""
    with _unless_stale(shared, request) as gallery:
        return _as_json(gallery.move(**request.settings()))


@router.post("/merges")
def merge(shared: Shared, request: MergeRequest) -> PersonJson:
    """Give these people's bookings to the person `into`."""
    with _unless_stale(shared, request) as gallery:
        return _as_json(gallery.merge(*request.ids, **request.settings("ids")))


@router.post("/removals")
def remove(shared: Shared, request: RemoveRequest) -> Removal:
    """Erase people, bookings, photos or logged queries for good, and list what may be theirs too.

    Beside `bookings` or `photos`, the `ids` only say whose those must be.
    """
    with _unless_stale(shared, request) as gallery:
        settings = request.settings("ids", "related_photos")
        if request.related_photos:
            # A request that will be refused must erase nothing.
            trial: dict[str, Any] = settings | {"dry_run": True}
            gallery.remove(*request.ids, **trial)
            shared_settings = request.model_dump(include={"dry_run", "operator", "reason"})
            gallery.remove(photos=request.related_photos, **shared_settings)
        return gallery.remove(*request.ids, **settings)


@router.get("/history")
def history(
    shared: Shared,
    person: str | None = None,
    number: Annotated[Number | None, Query(description="A person's, in place of the ID")] = None,
    before: Number | None = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 25,
) -> list[Event]:
    """What was done to the gallery, or to one person, the newest first."""
    person = shared.gallery.person_numbered(number).id if number else person
    return shared.gallery.history(person, before, limit)


@router.get("/photos/{photo}", response_class=Response)
def portrait(
    shared: Shared, photo: Number, scale: Annotated[int, Query(ge=1, le=3)] = 1
) -> Response:
    """An enrolled photo's face at `scale` times the frame, or an attachment."""
    return image_response(shared.gallery.portrait(photo, scale))


@router.get("/photos/{photo}/sketch", response_class=Response)
async def portrait_sketch(shared: Shared, photo: Number, style: str = BUILTIN) -> Response:
    """A model-drawn sketch of an enrolled photo."""

    def work(_: list[Encoded]) -> bytes | None:
        if (held := shared.gallery.portrait(photo)) is None:
            return None
        return encode_image(
            shared.style_folder.get(style).sketch(
                Encoded("photo", held), aligned=True, size=CANVAS_SHAPE[1]
            )
        )

    return image_response(await shared.workload.run(work))
