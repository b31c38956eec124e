"""Parts of a face that a search can leave out."""

from collections.abc import Sequence

import cv2
import numpy as np

from facesketch.errors import SettingsError
from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH

# Left, top, right and bottom in the frame.
REGIONS = {
    "cap": (0, 0, WIDTH, 112),
    "sunglasses": (45, 106, 155, 142),
    "mask": (0, 146, WIDTH, HEIGHT),
    "nose": (80, 135, 120, 168),
    "mouth": (62, 168, 138, 200),
}
_FEATURES = np.s_[105:205, 55:145]  # the frame's rows and columns from the brows to the mouth
_MOST_HIDDEN = 0.9  # share of those


def hidden_mask(regions: Sequence[str], face: Face) -> np.ndarray | None:
    """A boolean mask of the frame. A region is a name, or "X1,Y1,X2,Y2" in the face's image."""
    if not regions:
        return None
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for region in regions:
        left, top, right, bottom = REGIONS.get(region) or _box(region)
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        corners = corners if region in REGIONS else face.transform(corners)
        cv2.fillConvexPoly(mask, np.rint(corners).astype(np.int32), 1)
    if mask[_FEATURES].mean() > _MOST_HIDDEN:
        raise SettingsError("the regions to leave out cover the whole face")
    return mask.astype(bool)


def _box(text: str) -> tuple[float, ...]:
    try:
        box = tuple(map(float, text.split(",")))
    except ValueError:
        box = ()
    if len(box) != 4 or not all(abs(edge) < 1e6 for edge in box):
        raise SettingsError(f"a region is {', '.join(REGIONS)} or X1,Y1,X2,Y2, not {text!r}")
    return box
