"""The parser's pictures, each with the regions that its pixels may show.

A label is a set of regions, as bits. CelebAMask names one region for each pixel. The segmenters'
labels of the other sets say only "some part of the person", "background", or nothing.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from facesketch.faces.frame import Transform
from facesketch.faces.parser import Region, skin_level
from facesketch.inputs.images import read_image, to_rgb
from training.backgrounds import VALIDATION, frontal_eyes_of
from training.faces import LIKELY_FACE, YUNET_SCORE, eyes_in_file, labels, people_label


def bits(*regions):
    return np.uint16(sum(1 << region for region in regions))


ANYTHING, BACKGROUND = bits(*Region), bits(Region.BACKGROUND)
PERSON = ANYTHING ^ BACKGROUND
# Our region for each of CelebAMask's 19 labels.
_NAMES = (
    "BACKGROUND FACE FACE GLASSES EYES EYES BROWS BROWS BODY BODY MOUTH LIPS LIPS HAIR HAT "
    "CLOTHES CLOTHES BODY CLOTHES"
)
_FROM_CELEBAMASK = np.array([bits(Region[name]) for name in _NAMES.split()])
_SAME_HUE, _SAME_TONE = 0.13, 0.9  # the most that bare skin differs from the face's, in logs


@dataclass(frozen=True)
class Labelled:
    photo: np.ndarray  # H×W×3
    label: np.ndarray  # H×W sets of regions
    eyes: np.ndarray  # 2×2, the person's frontal eyes

    def share_of(self, region):
        return float((self.label[::4, ::4] == bits(region)).mean())


def _portrait(data, file, eyes):
    """A CelebAMask portrait at half size.

    The set marks hands and bare shoulders as background, so what looks like them may be either.
    """
    half = Transform.resize(0.5)
    photo, eyes = half.warp(read_image(data / file), (256, 256)), half(eyes)
    mask = np.asarray(Image.open((data / file.replace("photos", "masks")).with_suffix(".png")))
    label = _FROM_CELEBAMASK[mask[::2, ::2]]
    ratio = np.log((cv2.blur(photo, (3, 3)) + np.float32(8)) / (skin_level(photo, eyes) + 7))
    tone = ratio.mean(axis=2)
    skin = (np.abs(ratio - tone[..., None]).max(axis=2) < _SAME_HUE) & (np.abs(tone) < _SAME_TONE)
    skin &= (people_label(file)[::2, ::2] == 255) & (label == BACKGROUND)
    label[cv2.morphologyEx(np.uint8(skin), cv2.MORPH_OPEN, np.ones((5, 5))) > 0] |= bits(
        Region.BODY
    )
    return Labelled(photo, label, eyes)


def _segmented(data, file, eyes):
    """None where the segmenters missed this person."""
    seen = people_label(file)
    x, y = np.clip(eyes.mean(axis=0).astype(int), 0, np.array(seen.shape[::-1]) - 1)
    if seen[y, x] != 255:
        return None
    label = np.select([seen == 255, seen == 0], [PERSON, BACKGROUND], ANYTHING)
    return Labelled(to_rgb(read_image(data / file)), label, eyes)


def of_set(data, faces, source, *, validation=False):
    read = _portrait if source == "celebamask" else _segmented
    rows = faces.rows[faces.where(validation=validation, drawn=False, sources=(source,))]
    eyes = map(eyes_in_file, rows)
    return [*filter(None, map(read, [data] * len(rows), rows["file"].tolist(), eyes, strict=True))]


def of_scenes(data):
    """The people in the training scenes, who alone are seen at full length, and the scenes."""
    people, scenes = [], []
    for number, (file, found) in enumerate(zip(*labels("scenes")[:2], strict=True)):
        if number % VALIDATION:
            scenes.append(to_rgb(read_image(data / file)))
            people += [
                _segmented(data, file, e)
                for e in frontal_eyes_of(found[found[:, YUNET_SCORE] > LIKELY_FACE])
            ]
    return [*filter(None, people)], scenes
