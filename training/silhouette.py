"""The area that a sketched person covers."""

import cv2
import numpy as np

from facesketch.faces.landmarks import fill_hull

_NOSE_BELOW_EYES = 20  # frame pixels


def silhouette(sketch, landmarks, *, sigma, ink_below, widest_gap, body_from):
    """H×W bytes: 1 between the outermost strokes that connect to the face, in each row.

    sketch: H×W grey bytes at the frame's scale, with the eyes at the centre.
    sigma, ink_below: after a blur of `sigma` pixels, the grey levels below this are strokes.
    widest_gap: the pixels across which strokes count as connected.
    body_from: the row below which the area never narrows, since clothes are often left undrawn.
    """
    ink = fill_hull(np.uint8(cv2.GaussianBlur(sketch, (0, 0), sigma) < ink_below), landmarks)
    closed = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((widest_gap, widest_gap)))
    parts = cv2.connectedComponents(closed)[1]
    person = parts == parts[len(parts) // 2 + _NOSE_BELOW_EYES, parts.shape[1] // 2]
    between = np.maximum.accumulate(person, 1) & np.maximum.accumulate(person[:, ::-1], 1)[:, ::-1]
    between[body_from:] = np.maximum.accumulate(between[body_from:], 0)
    return between.astype(np.uint8)
