"""Routes that pair an artist's uploads and train a style from them."""

from pathlib import Path
from typing import Annotated, Any

import cv2
from fastapi import APIRouter
from pydantic import BaseModel, Field

from facesketch.errors import FacesketchError
from facesketch.execution.executor import Threads
from facesketch.faces.face import Choice, Face
from facesketch.faces.pairing import pair_by_table, pair_files
from facesketch.inputs.images import encode_image
from facesketch.inputs.listing import Upload, list_uploads
from facesketch.reports import data_url
from facesketch.style.pairs import Pair
from facesketch.style.preview import preview
from facesketch.style.style import Style
from facesketch.web.batches import Batch
from facesketch.web.jobs import Job
from facesketch.web.workload import LEAST_PIXELS
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Styles"])
Point = tuple[float, float]
Eyes = tuple[Point, Point] | tuple[Point, Point, int]  # the third is a page's number


class NamedPair(BaseModel):
    photo: str
    sketch: str
    photo_eyes: Eyes | None = None
    sketch_eyes: Eyes | None = None


class Training(BaseModel):
    batch: str
    name: str
    pairs: Annotated[list[NamedPair], Field(min_length=1)]


Sides = list[tuple[Upload, Eyes | None]]


def _sides(batch: Batch, pair: NamedPair) -> Sides:
    return [
        (batch.named("photos", pair.photo), pair.photo_eyes),
        (batch.named("sketches", pair.sketch), pair.sketch_eyes),
    ]


def _face(upload: Upload, eyes: Eyes | None) -> Face:
    return Choice(eyes=eyes).only(upload.read())


def _pair(sides: Sides) -> Pair:
    return Pair.of(*(_face(*side) for side in sides))


def _reviewed(sides: Sides) -> dict[str, Any]:
    said: dict[str, Any] = {"problems": [], "remark": ""}
    faces = []
    for kind, (upload, eyes) in zip(("photo", "sketch"), sides, strict=True):
        said |= {kind: upload.name, f"{kind}_eyes": eyes, f"{kind}_thumbnail": None}
        try:
            faces.append(_face(upload, eyes))
        except FacesketchError as error:
            said["problems"].append(str(error))
            continue
        small = cv2.resize(faces[-1].as_found(), (120, 150), interpolation=cv2.INTER_AREA)
        said[f"{kind}_thumbnail"] = data_url(encode_image(small, ".jpg", 80))
    if len(faces) == 2:
        pair = Pair.of(*faces)
        said["remark"] = "the photo and the sketch look swapped" if pair.swapped else pair.remark
    return said


@router.post("/pairing/{batch}")
async def pair_batch(shared: Shared, batch: str) -> dict[str, str]:
    """A job that pairs a batch's files, by name or by its table, and aligns them."""
    held = shared.store.batch(batch)

    def work(job: Job) -> None:
        listed = [list_uploads(held.of(role)) for role in ("photos", "sketches")]
        photos, sketches = ({Path(one.name): one for one in taken} for taken, _ in listed)
        passed_over = [one for _, others in listed for one in others]
        if tables := held.of("table"):
            pairing = pair_by_table([*photos], [*sketches], tables[0].read())
        else:
            pairing = pair_files([*photos], [*sketches])
        sides: list[Sides] = [[(photos[p], None), (sketches[s], None)] for p, s in pairing.pairs]
        job.result = {
            "pairs": list(Threads().map(_reviewed, sides, "Aligning")),
            "problems": pairing.problems,
            "passed_over": list(map(str, passed_over)),
            "photos": [one.name for one in photos.values()],
            "sketches": [one.name for one in sketches.values()],
        }

    return shared.store.start(Job("pairing", work), held)


@router.post("/pairing/{batch}/pair")
async def review_pair(shared: Shared, batch: str, pair: NamedPair) -> dict[str, Any]:
    """Align one pair of a batch, with the eyes that the user set."""
    sides = _sides(shared.store.batch(batch), pair)
    return await shared.workload.run(lambda _: _reviewed(sides), extra=10 * LEAST_PIXELS)


@router.post("/styles")
async def train(shared: Shared, training: Training) -> dict[str, str]:
    """A job that trains a style from these pairs of a batch, and adds it to the styles."""
    shared.shelf.check_free(training.name)
    sides = [_sides(shared.store.batch(training.batch), pair) for pair in training.pairs]

    def work(job: Job) -> None:
        style = Style.learn(list(Threads().map(_pair, sides, "Aligning")))
        shown = data_url(encode_image(preview(style))) if len(style) > 1 else None
        job.result = {"name": shared.shelf.add(training.name, style), "preview": shown}

    return shared.store.start(Job("training", work), shared.store.batch(training.batch))
