"""A gallery of the starter faces, and the demonstration that uses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import numpy as np

from facesketch import assets
from facesketch.execution.progress import track
from facesketch.faces.sheet import contact_sheet
from facesketch.gallery.gallery import Gallery
from facesketch.inputs.images import Encoded, read_image
from facesketch.portrait.looks import LOOKS
from facesketch.style.picture import Picture
from facesketch.style.style import Style

_SHOWN = ("03", "12", "10")
_WIDTH = 300  # pixels, of each picture


@contextmanager
def starter_gallery() -> Iterator[Gallery]:
    """A temporary gallery of the starter photos, which is deleted when the block ends."""
    photos = sorted(assets.STARTER_PHOTOS.glob("*.jpg"))
    with TemporaryDirectory() as folder, Gallery(folder) as gallery:
        gallery.enroll([Encoded(f"starter {p.stem}", p.read_bytes()) for p in photos], aligned=True)
        yield gallery


def demonstration() -> tuple[np.ndarray, list[bool]]:
    """A sheet of sketches, synthetic photos and search results, and which searches were right."""
    style, rows, first = Style.builtin(), [], []
    with starter_gallery() as gallery:
        for name in track(_SHOWN, "Drawing and searching", len(_SHOWN)):
            photo = read_image(assets.STARTER_PHOTOS / f"{name}.jpg")
            drawn = {look: np.asarray(style.sketch(photo, look=look)) for look in LOOKS}
            found = gallery.search(drawn["pencil"], top=1)[0]
            first.append(found.id == f"starter {name}")
            portrait = read_image(Encoded(name, gallery.portrait(found.photo) or b""))
            row = [
                (photo, "Photo of nobody"),
                *((image, f"Model-drawn: {look}") for look, image in drawn.items()),
                (
                    np.asarray(style.draw(Picture.of("photo"), drawn["pencil"]).image),
                    "Synthetic photo, with no colours given",
                ),
                (portrait, f"Its search result, score {found.score:.2f}"),
            ]
            rows.append(row)
    return contact_sheet(rows, _WIDTH), first
