"""Routes that draw."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile

from facesketch import assets
from facesketch.errors import Remedy, message_of
from facesketch.faces.face import Choice
from facesketch.inputs.images import Encoded, encode_image
from facesketch.portrait.layout import PAPERS
from facesketch.portrait.looks import LOOKS
from facesketch.portrait.methods import DEFAULT, METHODS
from facesketch.portrait.photos.colouring import HAIR_COLOURS, SKIN_TONES
from facesketch.portrait.sheet import check_format
from facesketch.style.picture import Picture
from facesketch.web.previews import image_response
from facesketch.web.style_folder import BUILTIN
from facesketch.web.wording import page_message
from facesketch.web.workload import PRINT_COST
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Draw"])
CHOICES = {
    "methods": list(METHODS),
    "looks": list(LOOKS),
    "papers": list(PAPERS),
    "skin_tones": SKIN_TONES,
    "hair_colours": HAIR_COLOURS,
}
_MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "webp": "image/webp",
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
}
Text = Annotated[str | None, Form()]
UploadId = Annotated[str | None, Form(description="An upload's ID, in place of the image")]


@router.post("/draw/{to}", response_class=Response)
async def draw(
    shared: Shared,
    to: Literal["sketch", "photo"],
    image: UploadFile | None = None,
    upload: UploadId = None,
    style: Annotated[str, Form()] = BUILTIN,
    method: Annotated[str, Form()] = DEFAULT,
    stitch: Text = None,
    look: Annotated[str | None, Form(description="pencil, ink, line or colour")] = None,
    size: Text = None,
    paper: Annotated[str | None, Form(description="Such as A4, in place of a size")] = None,
    margin: Annotated[float | None, Form(description="In millimetres")] = None,
    dpi: Annotated[float | None, Form()] = None,
    transparent: Annotated[bool, Form()] = False,
    mask: Annotated[str | None, Form(description="An upload's ID; white is drawn")] = None,
    skin: Annotated[int | None, Form(description="A Monk Skin Tone, from 1 to 10")] = None,
    hair: Text = None,
    framing: Annotated[str, Form()] = "head",
    aligned: Annotated[bool, Form()] = False,
    eyes: Annotated[
        list[str] | None, Form(description="X1,Y1,X2,Y2, then any page; once for each face")
    ] = None,
    face: Annotated[str | None, Form(description="A number from 1, or all")] = None,
    format: Annotated[Literal["png", "jpg", "webp", "svg", "pdf"], Form()] = "png",
    before: Annotated[bool, Form(description="Give the input, laid on the same sheet")] = False,
) -> Response:
    """The sketch of a photo, or the photo of a sketch.

    The headers X-Remarks and X-Formats hold, as JSON, what the user should be told and the formats
    that these settings allow. X-Several-Faces says that the largest of several faces was taken.
    """
    choices = [Choice.typed(aligned, own, face) for own in eyes or [""]]
    settings: dict[str, Any] = {
        **{"method": method, "stitch": stitch, "look": look, "skin": skin, "hair": hair},
        **{"size": size, "paper": paper, "margin": margin, "dpi": dpi, "framing": framing},
        **{"transparent": transparent, **asdict(choices[0])},
    }
    unmasked = Picture.of(to, **settings)
    suffix = check_format(f".{format}", unmasked.formats)

    def work(files: list[Encoded]) -> Response:
        picture = Picture.of(to, mask=files[-1], **settings) if mask else unmasked
        source = [choice.only(files[0]) for choice in choices] if len(choices) > 1 else files[0]
        sheet = shared.style_folder.get(style).draw(picture, source)
        if before:
            return image_response(encode_image(sheet.before(), ".jpg"))
        formats = [name for name in _MEDIA_TYPES if f".{name}" in picture.formats]
        headers = {
            "X-Remarks": json.dumps([*map(page_message, sheet.remarks)]),
            "X-Formats": json.dumps(formats),
        }
        if any(message_of(remark).remedy is Remedy.CHOOSE_ANOTHER_FACE for remark in sheet.remarks):
            headers["X-Several-Faces"] = "took the largest"
        return Response(sheet.encode(suffix), media_type=_MEDIA_TYPES[format], headers=headers)

    uploads = shared.store.given([image], [upload])[:1]
    uploads += [shared.store.upload(mask)] if mask else []
    return await shared.workload.run(work, uploads, PRINT_COST * unmasked.most_pixels)


@router.post("/frame", response_class=Response)
async def frame(
    shared: Shared,
    image: UploadFile | None = None,
    upload: UploadId = None,
    eyes: Text = None,
    face: Annotated[int | None, Form()] = None,
    scale: Annotated[int, Form(ge=1, le=5)] = 1,
) -> Response:
    """The face in the aligned frame, `scale` times 200×250, as PNG."""

    def work(files: list[Encoded]) -> bytes:
        return encode_image(Choice.typed(False, eyes, face).only(files[0]).as_found(scale))

    return image_response(await shared.workload.run(work, shared.store.given([image], [upload])))


@router.get("/starter/{kind}/{number}", response_class=Response)
def starter(kind: Literal["photos", "sketches"], number: int) -> Response:
    """A starter face, from 1: a person who doesn't exist, or their model-drawn sketch."""
    folder = assets.STARTER_PHOTOS if kind == "photos" else assets.STARTER_SKETCHES
    file = dict(enumerate(sorted(folder.glob("*.jpg")), 1)).get(number)
    return image_response(file.read_bytes() if file else None)
