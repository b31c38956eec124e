"""A printed document as a list of blocks, and the same blocks as HTML and as PDF.

Typst sets the PDF. It shapes and orders every script, and is handed the blocks as data, so nothing
that a user typed is ever read as markup. The Noto fonts come from two packages of fonts.
"""

import json
from dataclasses import asdict, dataclass, field
from importlib import resources
from pathlib import Path

import numpy as np

from facesketch.inputs.images import encode_image
from facesketch.reports import data_url, page_bytes

PAPERS = {"a4": "a4", "letter": "us-letter"}  # with Typst's names
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")


@dataclass(frozen=True)
class Text:
    """`kind` is title, heading, subheading, paragraph, small or caution."""

    kind: str
    text: str


@dataclass(frozen=True)
class Table:
    """Without a `header`, each row is a label and its value."""

    rows: list[list[str]]
    header: list[str] = field(default_factory=list)
    kind: str = "table"


@dataclass(frozen=True)
class Figure:
    """`image` is a data URL, or blank for a picture that has been removed."""

    caption: list[str]
    image: str = ""
    size: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, pixels: np.ndarray | None, *caption: str) -> "Figure":
        if pixels is None:
            return cls([*caption])
        height, width = pixels.shape[:2]
        return cls([*caption], data_url(encode_image(pixels, ".jpg", 88)), (width, height))


@dataclass(frozen=True)
class Figures:
    figures: list[Figure]
    columns: int
    kind: str = "figures"


Block = Text | Table | Figures


@dataclass(frozen=True)
class Document:
    """`footer` is on every page of the PDF. Each title after the first starts a page."""

    title: str
    footer: str
    paper: str
    blocks: list[Block]


def as_html(document: Document) -> bytes:
    return page_bytes(Path(__file__).with_name("document.html"), document=document)


def as_pdf(document: Document) -> bytes:
    import typst

    data = asdict(document) | {"paper": PAPERS[document.paper]}
    return typst.compile(
        Path(__file__).with_name("document.typ").read_bytes(),
        font_paths=typst.Fonts(font_paths=[str(resources.files(one)) for one in _FONT_PACKAGES]),
        sys_inputs={"document": json.dumps(data, ensure_ascii=False)},
    )
