"""Routes that draw."""

from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from facesketch import assets
from facesketch.faces.face import Choice
from facesketch.inputs.images import Encoded, encode_image
from facesketch.portrait.methods import DEFAULT
from facesketch.style.picture import Picture
from facesketch.web.previews import image_response
from facesketch.web.shelf import BUILTIN
from facesketch.web.workload import PRINT_COST
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Draw"])


@router.post("/draw/{to}", response_class=Response)
async def draw(
    shared: Shared,
    to: Literal["sketch", "photo"],
    image: UploadFile | None = None,
    upload: Annotated[str | None, Form(description="An ID, in place of the image")] = None,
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
    picture = Picture.of(
        to, method=method, stitch=stitch, size=size, framing=framing, **asdict(choice)
    )

    def work(files: list[Encoded]) -> Response:
        sheet = shared.shelf.get(style).draw(picture, files[0])
        response = image_response(sheet.encode())
        if sheet.remarks:
            response.headers["X-Several-Faces"] = "took the largest"
        return response

    given = shared.store.given([image], [upload])
    return await shared.workload.run(work, given, PRINT_COST * picture.most_pixels)


@router.post("/frame", response_class=Response)
async def frame(
    shared: Shared,
    image: UploadFile | None = None,
    upload: Annotated[str | None, Form(description="An ID, in place of the image")] = None,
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
            picture = Picture.of(to, method=method, size=200 * scale)
            return encode_image(shared.shelf.get(style).draw(picture, found).before())
        return encode_image(found.as_found(scale))

    return image_response(await shared.workload.run(work, shared.store.given([image], [upload])))


@router.get("/starter/{kind}/{number}", response_class=Response)
def starter(kind: Literal["photos", "sketches"], number: int) -> Response:
    """A starter face, from 1: a person who doesn't exist, or their model-drawn sketch."""
    folder = assets.STARTER_PHOTOS if kind == "photos" else assets.STARTER_SKETCHES
    file = dict(enumerate(sorted(folder.glob("*.jpg")), 1)).get(number)
    return image_response(file.read_bytes() if file else None)
