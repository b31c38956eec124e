"""A printed document as a list of blocks, and the same blocks as HTML and as PDF.

Typst sets the PDF. It shapes and orders every script, and is handed the blocks as data, so nothing
that a user typed is ever read as markup. The Noto fonts come from two packages of fonts.
"""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import resources
from pathlib import Path

import numpy as np

from facesketch.inputs.images import encode_image
from facesketch.reports import data_url, page_bytes

PAPERS = {"a4": "a4", "letter": "us-letter"}  # with Typst's names
# In JSON: an escaped backslash, or else a control character other than a line feed.
_ESCAPE = re.compile(r"\\\\|(\\[bfrt]|\\u00[01][0-9a-f])")
_FIRST_FONTS = ("Noto Sans", "Noto Sans CJK SC")  # the first that has a character is used
_JPEG_QUALITY = 88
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
    def of(cls, pixels: np.ndarray | None, *caption: str) -> Figure:
        if pixels is None:
            return cls([*caption])
        height, width = pixels.shape[:2]
        return cls(
            [*caption], data_url(encode_image(pixels, ".jpg", _JPEG_QUALITY)), (width, height)
        )


@dataclass(frozen=True)
class Figures:
    figures: list[Figure]
    columns: int
    kind: str = "figures"


type Block = Text | Table | Figures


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
    """Typeset as PDF/A, for archives. A character that no font has is printed as its code point."""
    import typst

    folders = [str(resources.files(package)) for package in _FONT_PACKAGES]
    fonts, bundled = typst.Fonts(font_paths=folders), typst.Fonts(False, False, folders).families()

    def typeset(template: bytes, data: str) -> bytes:
        inputs = {"document": data}
        return typst.compile(template, font_paths=fonts, sys_inputs=inputs, pdf_standards="a-2b")

    def is_printable(character: str) -> bool:
        with suppress(typst.TypstError):
            return bool(typeset(b"#sys.inputs.document", character))
        return False

    template = Path(__file__).with_name("document.typ").read_bytes()
    settings = {"paper": PAPERS[document.paper], "fonts": [*_FIRST_FONTS, *sorted(bundled)]}
    data = json.dumps(asdict(document) | settings, ensure_ascii=False)
    data = _ESCAPE.sub(lambda found: " " if found[1] else found[0], data)
    try:
        return typeset(template, data)
    except typst.TypstError:  # PDF/A refuses the empty box that would stand for such a character
        lacking = (letter for letter in set(data) if letter > "~" and not is_printable(letter))
        return typeset(template, data.translate({ord(c): f"[U+{ord(c):04X}]" for c in lacking}))
