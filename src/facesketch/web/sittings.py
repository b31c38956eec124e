"""Routes for a sitting with a witness, and for the versions of a sketch."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from pydantic import Base64Bytes, BaseModel, Field

from facesketch.cases.sittings import Progress
from facesketch.errors import SettingsError
from facesketch.inputs.images import Encoded, encode_image
from facesketch.web.previews import image_response
from facesketch.web.searching import Casework, SearchForm, with_case
from facesketch.web.workspace import Number, Shared

router = APIRouter(tags=["Refine"])


class Step(BaseModel):
    """An edit puts `pixels`, which are rows of `width` grey levels, at `left` and `top`."""

    action: Literal["edit", "undo", "redo"]
    after: Number = Field(description="The version that this follows")
    left: Number = 0
    top: Number = 0
    width: Number = 0
    pixels: Base64Bytes = b""


@router.post("/sittings")
async def begin(shared: Shared, form: Annotated[SearchForm, Depends()]) -> dict[str, int]:
    """Start to edit a picture, or a stored sketch. No candidate is shown."""
    if len(form.uploads) > 1:
        raise SettingsError("a sitting edits one sketch, but there are several")

    def work(files: list[Encoded]) -> int:
        sketch = form.faces(files)[0] if form.sketch is None else form.sketch
        return form.cases.begin_sitting(sketch, kind=form.kind, **form.options).number

    return {"number": await shared.workload.run(work, form.uploads)}


@router.get("/sittings/{number}")
def sitting(cases: Casework, number: Number) -> dict[str, Any]:
    """A sitting's entry in the log, with its sketch's latest version and undo state."""
    progress = cases.sitting(number).progress()
    return {**asdict(cases.entry(number)), "progress": asdict(progress)}


@router.post("/sittings/{number}/steps")
def step(cases: Casework, number: Number, step: Step) -> Progress:
    """Add a version to the sitting's sketch. A step whose answer was lost may be sent again."""
    sitting = cases.sitting(number)
    if step.action != "edit":
        return (sitting.undo if step.action == "undo" else sitting.redo)(after=step.after)
    if not (step.width and step.pixels) or len(step.pixels) % step.width:
        raise SettingsError("an edit's pixels must fill whole rows of its width")
    patch = np.frombuffer(step.pixels, np.uint8).reshape(-1, step.width)
    return sitting.edit(patch, (step.left, step.top), after=step.after)


@router.post("/sittings/{number}/showing")
async def show(shared: Shared, cases: Casework, number: Number) -> dict[str, Any]:
    """Rank the latest version. The log notes that its candidates were shown."""
    return await shared.workload.run(lambda _: with_case(cases, cases.sitting(number).show()))


@router.get("/sketches/{sketch}/versions/{version}", response_class=Response)
def version(
    cases: Casework,
    sketch: Number,
    version: Number,
    hide: Annotated[list[str] | None, Query(description="Regions to tint")] = None,
) -> Response:
    """A version as PNG, which says whether it was edited after candidates were shown."""
    if hide:
        return image_response(encode_image(cases.picture(sketch, version, hide), ".jpg"))
    return image_response(cases.sketch_file(sketch, version))
