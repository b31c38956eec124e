"""Routes that pair an artist's uploads, train a style from them, and look after the styles."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from facesketch.errors import NotFoundError
from facesketch.execution.executor import Threads
from facesketch.inputs.images import Encoded, encode_image
from facesketch.style.preview import preview
from facesketch.style.style import Style
from facesketch.web.batches import Batch
from facesketch.web.jobs import Job
from facesketch.web.pair_review import NamedPair, PairReview, aligned, sides_in
from facesketch.web.previews import image_response
from facesketch.web.workload import LEAST_PIXELS
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Styles"])
_PAIR_PIXELS = 10 * LEAST_PIXELS  # what two scans count for in the queue


class TrainRequest(BaseModel):
    batch: str
    name: str
    pairs: Annotated[
        list[NamedPair] | None, Field(min_length=1, description="By default, its usable pairs")
    ] = None


class RenameRequest(BaseModel):
    name: str
    to: str


def _review_of(batch: Batch) -> PairReview:
    if not isinstance(batch.work, PairReview):
        raise NotFoundError("this batch has no pairs; pair and align it first")
    return batch.work


def _review_to_change(batch: Batch) -> PairReview:
    if batch.job and batch.job.running:
        raise HTTPException(409, "these files are being worked on; wait, or cancel that first")
    return _review_of(batch)


@router.post("/pairing/{batch}")
def pair_batch(shared: Shared, batch: str, swapped: bool = False) -> dict[str, str]:
    """A job that pairs a batch's files, by name or by its table, and aligns them.

    With `swapped`, the photos are taken as the sketches, and the reverse.
    """
    held = shared.store.batch(batch)

    def work(job: Job) -> None:
        held.work = PairReview(held, swapped)
        job.result = held.work.to_json()

    return shared.store.start(Job("pairing", work), held)


@router.get("/pairing/{batch}")
def review(shared: Shared, batch: str) -> dict[str, Any] | None:
    """A batch's pairs as they are now, and all its pictures' names; null before pairing."""
    work = shared.store.batch(batch).work
    return work.to_json() if isinstance(work, PairReview) else None


@router.post("/pairing/{batch}/pair")
async def set_pair(shared: Shared, batch: str, pair: NamedPair) -> dict[str, Any]:
    """Pair two of a batch's files, or align their pair again with the eyes that you set."""
    pairs = _review_to_change(shared.store.batch(batch))
    return await shared.workload.run(lambda _: pairs.pair(pair), extra=_PAIR_PIXELS)


@router.delete("/pairing/{batch}/pair")
def drop_pair(shared: Shared, batch: str, photo: str) -> None:
    """Leave out the pair that has this photo."""
    _review_to_change(shared.store.batch(batch)).drop(photo)


@router.post("/styles")
def train(shared: Shared, request: TrainRequest) -> dict[str, str]:
    """A job that trains a style from a batch's pairs, and then deletes the batch's files."""
    name, batch = shared.style_folder.check_free(request.name), shared.store.batch(request.batch)
    pairs = [sides_in(batch, pair) for pair in request.pairs or []] or _review_of(batch).usable()

    def work(job: Job) -> None:
        style = Style.learn(list(Threads().map(aligned, pairs, "Aligning")))
        job.advance("Saving")
        job.result = {"name": shared.style_folder.add(name, style), "pairs": len(style)}
        batch.work = None
        batch.keep_only([])

    return shared.store.start(Job("training", work, {"name": name}), batch)


@router.get("/styles/preview", response_class=Response)
async def style_preview(shared: Shared, name: str) -> Response:
    """One of a style's pairs, beside what the style draws of it from the others alone."""

    def work(_: list[Encoded]) -> bytes:
        if len(style := shared.style_folder.get(name)) < 2:
            raise NotFoundError("a style of one pair has no preview")
        return encode_image(preview(style))

    return image_response(await shared.workload.run(work))


@router.patch("/styles")
def rename_style(shared: Shared, request: RenameRequest) -> dict[str, str]:
    """Give a style another name."""
    return {"name": shared.style_folder.rename(request.name, request.to)}


@router.delete("/styles")
def delete_style(shared: Shared, name: str) -> None:
    """Delete a style's file, with the faces that it was trained on."""
    shared.style_folder.delete(name)
