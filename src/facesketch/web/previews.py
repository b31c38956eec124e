"""Uploaded pictures in a form that any browser shows, with the faces that were found in them."""

from typing import Any

import cv2
import numpy as np
from fastapi import Response

from facesketch.errors import NoFaceError, NotFoundError
from facesketch.faces.face import Choice, Face, page_of
from facesketch.inputs.images import Encoded, encode_image, open_pages
from facesketch.reports import data_url, media_type

_PREVIEW_SIDE, _LARGE_SIDE = 1000, 4000  # pixels


def image_response(content: bytes | None) -> Response:
    if content is None:
        raise NotFoundError("that picture is no longer held")
    return Response(content, media_type=media_type(content))


def inspected(file: Encoded) -> dict[str, Any]:
    """The size, faces and preview of the page with the largest face, and of any other `pages`."""
    try:
        faces = Choice(face="all").faces(file)
    except NoFaceError:
        faces = []
    with open_pages(file) as pages:
        seen = []
        for page in range(1, len(pages) + 1):
            own = {n: face for n, face in enumerate(faces, 1) if page_of(face) == page}
            seen.append(
                _described_page(faces[min(own) - 1].image if own else pages.read(page), own)
            )
    if len(seen) == 1:
        return seen[0]
    seen = [{**page, "page": number} for number, page in enumerate(seen, 1)]
    return {**seen[page_of(faces[0]) - 1 if faces else 0], "pages": seen}


def large_preview(file: Encoded, page: int) -> bytes:
    with open_pages(file) as pages:
        if not 1 <= page <= len(pages):
            raise NotFoundError(f"it has no page {page}", file.name)
        return _jpeg_within(pages.read(page), _LARGE_SIDE)


def _described_page(image: np.ndarray, faces: dict[int, Face]) -> dict[str, Any]:
    height, width = image.shape[:2]
    return {
        "width": width,
        "height": height,
        "faces": [
            {"number": number, "eyes": face.eyes.round(2).tolist(), "drawn": face.is_sketch}
            for number, face in faces.items()
        ],
        "preview": data_url(_jpeg_within(image, _PREVIEW_SIDE)),
        "shrunk": max(width, height) > _PREVIEW_SIDE,
    }


def _jpeg_within(image: np.ndarray, longest_side: int) -> bytes:
    height, width = image.shape[:2]
    shrink = min(longest_side / max(height, width), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    return encode_image(cv2.resize(image, size, interpolation=cv2.INTER_AREA), ".jpg")
