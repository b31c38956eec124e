"""Routes that find faces and draw."""

from typing import Annotated, Any, Literal

import cv2
import numpy as np
from fastapi import APIRouter, Form, HTTPException, Response, UploadFile

from facesketch import assets
from facesketch.errors import NoFaceError
from facesketch.faces.face import Choice, Face, page_of
from facesketch.inputs.images import Encoded, encode_image, open_pages
from facesketch.portrait.methods import DEFAULT, method_for
from facesketch.reports import data_url, media_type
from facesketch.style.picture import Picture
from facesketch.web.workload import PRINT_COST
from facesketch.web.workspace import BUILTIN, Shared

router = APIRouter(tags=["Draw"])
_PREVIEW = 1000


def image_response(content: bytes | None) -> Response:
    if content is None:
        raise HTTPException(404, "that picture is no longer held")
    return Response(content, media_type=media_type(content))


def inspected(file: Encoded) -> dict[str, Any]:
    """The page with the largest face. A file of several pages also lists them all, as `pages`."""
    try:
        faces = Choice(face="all").faces(file)
    except NoFaceError:
        faces = []
    with open_pages(file) as pages:
        seen = []
        for number in range(1, len(pages) + 1):
            own = [face for face in faces if page_of(face) == number]
            seen.append(_described_page(own[0].image if own else pages.read(number), own))
    if len(seen) == 1:
        return seen[0]
    seen = [{**page, "page": number} for number, page in enumerate(seen, 1)]
    return {**seen[page_of(faces[0]) - 1 if faces else 0], "pages": seen}


def _described_page(image: np.ndarray, faces: list[Face]) -> dict[str, Any]:
    height, width = image.shape[:2]
    shrink = min(_PREVIEW / max(height, width), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    return {
        "width": width,
        "height": height,
        "faces": [{"eyes": one.eyes.round(2).tolist(), "drawn": one.is_sketch} for one in faces],
        "preview": data_url(
            encode_image(cv2.resize(image, size, interpolation=cv2.INTER_AREA), ".jpg")
        ),
    }


@router.post("/faces")
async def faces(shared: Shared, image: UploadFile) -> dict[str, Any]:
    """The faces in an image, the largest first, and an upright preview that any browser shows.

    Of several pages, it is the one with the largest face, and `pages` gives the same for each.
    """
    return await shared.workload.run(lambda files: inspected(files[0]), [image])


@router.post("/draw/{to}", response_class=Response)
async def draw(
    shared: Shared,
    to: Literal["sketch", "photo"],
    image: UploadFile,
    style: Annotated[str, Form()] = BUILTIN,
    method: Annotated[str, Form()] = DEFAULT,
    stitch: Annotated[str | None, Form()] = None,
    size: Annotated[str | None, Form()] = None,
    framing: Annotated[str, Form()] = "head",
    aligned: Annotated[bool, Form()] = False,
    eyes: Annotated[str | None, Form(description="X1,Y1,X2,Y2, then any page")] = None,
    face: Annotated[str | None, Form(description="A number from 1, or all")] = None,
) -> Response:
    """The sketch of a photo, or the photo of a sketch, as PNG.

    The header X-Several-Faces says that the largest of several faces was taken.
    """
    choice = Choice.typed(aligned, eyes, face)
    picture = Picture(to, method_for(method), stitch, choice, False, size, framing)

    def work(files: list[Encoded]) -> Response:
        drawn, remark = shared.shelf.get(style).draw(picture, files[0])
        response = image_response(encode_image(drawn))
        if remark:
            response.headers["X-Several-Faces"] = "took the largest"
        return response

    return await shared.workload.run(work, [image], PRINT_COST * picture.most_pixels)


@router.post("/frame", response_class=Response)
async def frame(
    shared: Shared,
    image: UploadFile,
    eyes: Annotated[str | None, Form()] = None,
    face: Annotated[int | None, Form()] = None,
    scale: Annotated[int, Form(ge=1, le=5)] = 1,
    to: Annotated[Literal["sketch", "photo"] | None, Form()] = None,
    style: Annotated[str, Form()] = BUILTIN,
    method: Annotated[str, Form()] = DEFAULT,
) -> Response:
    """The face in the aligned frame, `scale` times 200×250, as PNG.

    With `to`, it is framed as /draw would frame it, with room for the whole head.
    """

    def work(files: list[Encoded]) -> bytes:
        found = Choice.typed(False, eyes, face).only(files[0])
        if to:
            direction = shared.shelf.get(style).directions[to]
            found = Picture(to, method_for(method)).with_headroom(found, direction)
        return encode_image(found.as_found(scale))

    return image_response(await shared.workload.run(work, [image]))


@router.get("/starter/{kind}/{number}", response_class=Response)
def starter(kind: Literal["photos", "sketches"], number: int) -> Response:
    """A starter face, from 1: a person who doesn't exist, or their model-drawn sketch."""
    folder = assets.STARTER_PHOTOS if kind == "photos" else assets.STARTER_SKETCHES
    file = dict(enumerate(sorted(folder.glob("*.jpg")), 1)).get(number)
    return image_response(file.read_bytes() if file else None)
