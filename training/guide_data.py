"""The sketch guide's studio examples: pairs on a canvas, with mattes and registered sketches."""

import cv2
import numpy as np

from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.landmarks import MOUTH_CORNERS, fill_hull, midline
from facesketch.faces.morph import morph
from facesketch.faces.paper import PAPER, paper_grey
from facesketch.fine_tuning.sketch_examples import Example, skin_mask
from facesketch.fine_tuning.sketch_views import shaded
from facesketch.inputs.images import read_image, to_grey, to_rgb
from facesketch.portrait.filters import dilated, eroded
from facesketch.portrait.guide import LINES, MATTE, skin_colour
from training.silhouette import silhouette

# Lengths are in frame pixels.
MARGIN = np.array([28, 35])  # of the canvas, beside and above the frame
SIZE = tuple((2 * MARGIN + [WIDTH, HEIGHT]).tolist())
FRAME = np.s_[MARGIN[1] : -MARGIN[1], MARGIN[0] : -MARGIN[0]]
_EYE_ROW = SIZE[1] // 2
_MOUTH_ROW, _CHIN_ROW = _EYE_ROW + 60, _EYE_ROW + 70
_THINNEST_PART = 7  # of a silhouette; what is thinner is a stray line
_SURELY_INSIDE, _SURELY_OUTSIDE = 16, 20  # from the silhouette's edge
_TOP_ROWS = 3  # of the canvas, which are always background
_MATTE_SIGMA = 0.8
_PAPER_AROUND_HEAD = 21  # the side of a square that widens the matte; marks outside are erased
_STIFFNESS = {True: 0.01, False: 0.002}  # of the morph, for a faithful sketch and for another
_DIMMEST_SKIN = 140  # grey levels; a darker CUFSF photo is brightened to this

# For model-drawn sketches. Levels run from 0 to 1, unless they are bytes.
_TONES = [0, 30, 70, 125, 165, 200], [40, 75, 160, 220, 246, PAPER]  # a photo's byte to a sketch's
_LIT_SKIN, _LIT_QUANTILE, _TEETH = 0.96, 0.7, 0.99
_FINE_TONE, _BROAD_TONE, _LINE_BOOST, _TEETH_WHITENED = 0.2, 0.45, 0.45, 0.9  # shares of the way
_FAIR_SKIN, _SKIN_RANGE = 155, 85  # bytes: the darkest skin that is not shaded, and the way to full
_DEEPEST_SHADING, _SHADING_GAMMA = 0.45, 0.6
# The start and the width of ramps that find teeth: by green over red, and by green over the skin's.
_PALE_HUE, _PALE_LEVEL = (1.03, 0.07), (0.75, 0.25)


def example_of(pair):
    """The `Example` of a `TrainingPair`."""
    photo, landmarks, in_photo = _on_canvas(Face(read_image(pair.photo.path), pair.photo.eyes))
    drawn = Face(to_grey(read_image(pair.sketch.path)), pair.sketch.eyes)
    sketch, sketch_landmarks, in_sketch = _on_canvas(drawn)
    sketch = cv2.convertScaleAbs(sketch, alpha=PAPER / paper_grey(sketch[FRAME]))
    known = eroded(np.minimum(in_photo, in_sketch), 5)
    faithful = pair.source != "cufsf"
    if not faithful:
        # These photos are dark, and the drawings stop short of the canvas.
        gain = max(1, _DIMMEST_SKIN / skin_colour(to_rgb(photo)).mean())
        photo = cv2.convertScaleAbs(photo, alpha=gain)
        known[FRAME[0].stop :] = 0
    warped = morph(sketch, sketch_landmarks, landmarks, _STIFFNESS[faithful])
    matte = _grab_cut(photo, _drawn_area(warped, landmarks), landmarks)
    # Captions and smudges around the head are erased.
    near = cv2.GaussianBlur(dilated(matte, _PAPER_AROUND_HEAD), (0, 0), 2) / 255
    sketch, warped = (np.uint8(np.rint(PAPER + near * (one - PAPER))) for one in (sketch, warped))
    skin = skin_mask(photo, landmarks, matte)
    return Example(photo, sketch, warped, matte, skin, known, faithful, by_landmarks=warped)


def model_labelled(face, draw):
    """An example from a London photo, which has no sketch. `draw` gives the network's planes.

    London's light is the same for everyone, so here lighter hair does mean fair hair, and a darker
    face darker skin. The drawing is therefore moved toward the photo's own tones.
    """
    photo, landmarks, known = _on_canvas(face)
    lines, matte = draw(photo)[[LINES, MATTE]]
    # Far from the face, where no artist's sketch reaches, the network's matte is unreliable.
    drawn = dilated(_drawn_area(lines, landmarks), 5)
    drawn[_EYE_ROW:] = 1
    matte = cv2.medianBlur(np.uint8(matte > 127) * drawn * 255, 7)
    matte = cv2.GaussianBlur(matte, (0, 0), _MATTE_SIGMA)
    skin = skin_mask(photo, landmarks, matte)

    on_skin, on_person, lines = (one / np.float32(255) for one in (skin, matte, lines))
    lines *= 1 + on_skin * (_LIT_SKIN / np.quantile(lines[skin > 200], _LIT_QUANTILE) - 1)
    tones = np.interp(to_grey(photo), *_TONES).astype(np.float32) / 255
    toward = (tones - lines) * on_person
    lines += _FINE_TONE * toward + _BROAD_TONE * cv2.GaussianBlur(toward, (0, 0), 3) * on_person
    lines += _LINE_BOOST * np.minimum(lines - cv2.GaussianBlur(lines, (0, 0), 2), 0)
    depth = np.clip((_FAIR_SKIN - skin_colour(photo).mean()) / _SKIN_RANGE, 0, 1) ** _SHADING_GAMMA
    lines = shaded(lines, photo / np.float32(255), on_skin, _DEEPEST_SHADING * depth)
    lines += (_TEETH - lines) * _TEETH_WHITENED * _teeth(photo, landmarks)
    lines = cv2.convertScaleAbs(lines.clip(0, PAPER / 255), alpha=255)
    return Example(photo, lines, lines, matte, skin, known, faithful=False, model_drawn=True)


def _on_canvas(face):
    """The picture on the canvas, its landmarks there, and a mask of where the picture reaches."""
    to_canvas = face.transform.then(Transform.shift(*MARGIN))
    known = to_canvas.warp(np.full(face.image.shape[:2], 255, np.uint8), SIZE, fill=0)
    return to_canvas.warp(face.image, SIZE), face.frame_landmarks + MARGIN, known


def _drawn_area(sketch, landmarks):
    area = silhouette(
        sketch, landmarks, sigma=1.2, ink_below=222, widest_gap=5, body_from=_CHIN_ROW
    )
    return cv2.morphologyEx(area, cv2.MORPH_OPEN, np.ones((_THINNEST_PART, _THINNEST_PART)))


def _grab_cut(photo, drawn, landmarks):
    """The photo's matte as bytes, by GrabCut from the area that the artist has `drawn`."""
    inside, outside = (cv2.distanceTransform(one, cv2.DIST_L2, 3) for one in (drawn, 1 - drawn))
    labels = np.where(drawn, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[inside > _SURELY_INSIDE] = cv2.GC_FGD
    labels[:_MOUTH_ROW][outside[:_MOUTH_ROW] > _SURELY_OUTSIDE] = cv2.GC_BGD
    labels[:_TOP_ROWS] = cv2.GC_BGD
    fill_hull(labels, landmarks, cv2.GC_FGD)
    cv2.grabCut(to_rgb(photo), labels, None, None, None, iterCount=2, mode=cv2.GC_INIT_WITH_MASK)
    return cv2.GaussianBlur(cv2.medianBlur((labels & 1) * 255, 5), (0, 0), _MATTE_SIGMA)


def _teeth(photo, landmarks):
    """H×W, from 0 to 1: what lies between the lips, is light, and is less red than the skin."""
    outline = landmarks[[*MOUTH_CORNERS, midline("upper lip"), midline("lower lip")]]
    mouth = fill_hull(np.zeros(photo.shape[:2], np.float32), outline)
    red, green, _ = np.moveaxis((photo + np.float32(1)) / skin_colour(photo), 2, 0)
    pale, light = (
        np.clip((clue - start) / width, 0, 1)
        for clue, (start, width) in ((green / red, _PALE_HUE), (green, _PALE_LEVEL))
    )
    return cv2.GaussianBlur(dilated(mouth, 3) * pale * light, (0, 0), 0.5)
