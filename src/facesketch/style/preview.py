"""A look at a new style."""

import numpy as np

from facesketch.faces.sheet import contact_sheet
from facesketch.portrait.guided import Guided
from facesketch.style.style import Style
from facesketch.synthesis.direction import Request


def preview(style: Style) -> np.ndarray:
    """One pair beside what the style draws of it, with none of its own patches."""
    face = len(style) // 2
    photo, sketch, request = style.photos[face], style.sketches[face], Request(exclude=face)
    drawn = Guided().draw(photo, style.directions["sketch"], request)
    made = Guided().draw(sketch, style.directions["photo"], request)
    captions = ["Photo", "Model-drawn", "Artist's sketch", "Synthetic photo"]
    return contact_sheet([list(zip([photo, drawn, sketch, made], captions, strict=True))])
