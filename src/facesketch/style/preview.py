"""A picture that shows how a new style draws."""

import numpy as np

from facesketch.execution.threads import both
from facesketch.faces.sheet import contact_sheet
from facesketch.portrait.guide import spread_over
from facesketch.portrait.guided import Guided
from facesketch.style.style import Style
from facesketch.synthesis.direction import Request

_MOST_PAIRS = 24  # that lend patches, since indexing a large style for one picture is slow


def preview(style: Style) -> np.ndarray:
    """One pair beside what the style draws of it, with none of its own patches."""
    style = style.subset(spread_over(len(style), _MOST_PAIRS))
    face = len(style) // 2
    photo, sketch, request = style.photos[face], style.sketches[face], Request(exclude=face)
    drawn, made = both(
        lambda: Guided().draw(photo, style.directions["sketch"], request),
        lambda: Guided().draw(sketch, style.directions["photo"], request),
    )
    captions = ["Photo", "Model-drawn", "Artist's sketch", "Synthetic photo"]
    return contact_sheet([list(zip([photo, drawn, sketch, made], captions, strict=True))])
