"""The guides' examples: each pair on a canvas, with a matte and the sketch bent onto the photo."""

import cv2
import numpy as np

from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.landmarks import MIDLINE, PAIRS
from facesketch.faces.morph import morph
from facesketch.faces.paper import PAPER, paper_grey
from facesketch.fine_tuning.sketch_examples import Example, shaded, skin_mask
from facesketch.inputs.images import read_image, to_grey, to_rgb
from facesketch.portrait.guide import skin_colour

MARGIN = np.array([28, 35])
SIZE = (WIDTH + 56, HEIGHT + 70)
FRAME = np.s_[35:-35, 28:-28]
TONES = (
    [0, 30, 70, 125, 165, 200],
    [40, 75, 160, 220, 246, PAPER],
)  # a photo's grey, and a sketch's


def on_canvas(face):
    """The picture, its landmarks, and where the picture reaches."""
    to_canvas = face.transform.then(Transform.shift(*MARGIN))
    known = to_canvas.warp(np.full(face.image.shape[:2], 255, np.uint8), SIZE, fill=0)
    return to_canvas.warp(face.image, SIZE), face.frame_landmarks + MARGIN, known


def silhouette(sketch, shape):
    """Everything between the outermost strokes that connect to the face."""
    ink = (cv2.GaussianBlur(sketch, (0, 0), 1.2) < 222).astype(np.uint8)
    cv2.fillConvexPoly(ink, cv2.convexHull(shape.astype(np.int32)), 1)
    parts = cv2.connectedComponents(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((5, 5))))[1]
    own = parts == parts[SIZE[1] // 2 + 20, SIZE[0] // 2]
    rows = np.maximum.accumulate(own, 1) & np.maximum.accumulate(own[:, ::-1], 1)[:, ::-1]
    rows[SIZE[1] // 2 + 70 :] = np.maximum.accumulate(rows[SIZE[1] // 2 + 70 :], 0)
    return cv2.morphologyEx(rows.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7)))


def matte_of(photo, drawn, shape):
    """GrabCut, started from the artist's silhouette."""
    inside = cv2.distanceTransform(drawn, cv2.DIST_L2, 3)
    outside = cv2.distanceTransform(1 - drawn, cv2.DIST_L2, 3)
    labels = np.where(drawn, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[inside > 16] = cv2.GC_FGD
    labels[: SIZE[1] // 2 + 60][outside[: SIZE[1] // 2 + 60] > 20] = cv2.GC_BGD
    labels[:3] = cv2.GC_BGD
    cv2.fillConvexPoly(labels, cv2.convexHull(shape.astype(np.int32)), cv2.GC_FGD)
    cv2.grabCut(to_rgb(photo), labels, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    return cv2.GaussianBlur(cv2.medianBlur((labels & 1) * 255, 5), (0, 0), 0.8)


def example_of(pair):
    photo, shape, known = on_canvas(Face(read_image(pair.photo.path), pair.photo.eyes))
    sketch, drawn, reach = on_canvas(Face(to_grey(read_image(pair.sketch.path)), pair.sketch.eyes))
    sketch = cv2.convertScaleAbs(sketch, alpha=PAPER / paper_grey(sketch[FRAME]))
    known = cv2.erode(np.minimum(known, reach), np.ones((5, 5)))
    faithful = pair.source != "cufsf"
    if not faithful:
        # These photos are dark, and the drawings stop short of the canvas.
        photo = cv2.convertScaleAbs(photo, alpha=max(1, 140 / skin_colour(to_rgb(photo)).mean()))
        known[FRAME[0].stop :] = 0
    fitted = morph(sketch, drawn, shape, stiffness=0.01 if faithful else 0.002)
    matte = matte_of(photo, silhouette(fitted, shape), shape)

    def on_clean_paper(drawing):
        """Without the captions and smudges around the head."""
        near = cv2.GaussianBlur(cv2.dilate(matte, np.ones((21, 21))), (0, 0), 2) / 255
        return np.rint(PAPER + near * (drawing - PAPER)).astype(np.uint8)

    sketch, fitted = on_clean_paper(sketch), on_clean_paper(fitted)
    skin = skin_mask(photo, shape, matte)
    return Example(photo, sketch, fitted, matte, skin, known, faithful, unfitted=fitted)


def teeth_of(photo, shape):
    """What lies between the lips, is light, and is less red than the skin."""
    corners = shape[2 * PAIRS.index("mouth corner") :][:2]
    lips = [shape[2 * len(PAIRS) + MIDLINE.index(name)] for name in ("upper lip", "lower lip")]
    mouth = np.zeros(photo.shape[:2], np.float32)
    cv2.fillConvexPoly(mouth, cv2.convexHull(np.int32([*corners, *lips])), 1)
    relative = (photo + np.float32(1)) / skin_colour(photo)
    pale = np.clip((relative[..., 1] / relative[..., 0] - 1.03) / 0.07, 0, 1)
    light = np.clip((relative[..., 1] - 0.75) / 0.25, 0, 1)
    return cv2.GaussianBlur(cv2.dilate(mouth, np.ones((3, 3))) * pale * light, (0, 0), 0.5)


def model_labelled(face, draw):
    """An example from a London photo, which has no sketch: `draw` gives the network's planes.

    London's light is the same for everyone, so here lighter hair does mean fair hair, and a darker
    face darker skin. The drawing is therefore moved toward the photo's own tones.
    """
    photo, shape, known = on_canvas(face)
    lines, _, matte = draw(photo)[:3]
    # Far from the face, where no artist's sketch reaches, the network's matte is a guess.
    drawn = cv2.dilate(silhouette(lines, shape), np.ones((5, 5)))
    drawn[SIZE[1] // 2 :] = 1
    matte = cv2.GaussianBlur(cv2.medianBlur(np.uint8(matte > 127) * drawn * 255, 7), (0, 0), 0.8)
    skin = skin_mask(photo, shape, matte)
    share, lines = skin / np.float32(255), lines / np.float32(255)
    lines *= 1 + share * (0.96 / np.quantile(lines[skin > 200], 0.7) - 1)
    tones = np.interp(to_grey(photo), *TONES).astype(np.float32) / 255
    toward = (tones - lines) * (matte / np.float32(255))
    lines += 0.2 * toward + 0.45 * cv2.GaussianBlur(toward, (0, 0), 3) * (matte / np.float32(255))
    lines += 0.45 * np.minimum(lines - cv2.GaussianBlur(lines, (0, 0), 2), 0)
    depth = np.clip((155 - skin_colour(photo).mean()) / 85, 0, 1)
    lines = shaded(lines, photo / np.float32(255), share, 0.45 * depth**0.6)
    lines += (0.99 - lines) * 0.9 * teeth_of(photo, shape)
    lines = cv2.convertScaleAbs(lines.clip(0, PAPER / 255), alpha=255)
    return Example(photo, lines, lines, matte, skin, known, faithful=False, model_drawn=True)
