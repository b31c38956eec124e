"""Composing a face that doesn't exist from the Face Research Lab London Set.

The set is by DeBruine and Jones (2017, CC BY 4.0). A face is the mean of several people's, warped
to a random shape. Averaged hair is blurred, so one more person gives the hair and neck.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.faces.frame import EYES, HEIGHT, WIDTH, Transform
from facesketch.faces.morph import morph
from facesketch.inputs.images import read_image, to_bytes

# The London Set's points round the skin of the face, from the left temple by the brow and chin.
_OUTLINE = [*range(134, 145), 112, 113, 114, *range(133, 124, -1), 111, 110, 109]
_LIDS = [*range(18, 23), *range(28, 31)], [*range(23, 28), *range(31, 34)]
_BROWS = slice(71, 87)
# Its points on the hairline, hair and neck: following them would dent the head.
_LOOSE = [*range(135, 144), *range(145, 158), 183, 184]
_FIRM = np.setdiff1d(np.arange(189), _LOOSE)
# Real points are followed closely. Invented ones may cross at the lips, and would fold them.
_STIFFNESS, _NEW_STIFFNESS = 2e-5, 1.5e-3
_ANTI_CARICATURE = 1.3  # times the blended people's mean departure from the usual shape
_SHINE = 130  # grey levels
_MIDDLE = np.array([100, 158])  # of a face's features, in the frame
_SEAM = 9  # frame pixels, over which the face fades into the hair's donor
_TONE_SIGMA, _UNSHARP_SIGMA = 14, 0.8  # frame pixels
_UNSHARP_GAIN = 0.75  # it restores the detail that averaging faces takes away
_EYES_SPARED = 0.75  # of the change in tone, since eyes are hardly darker in a dark face
_FOREHEAD_FADE = [3, 16], [1, 0]  # from frame pixels above the brows, to the blend's share
_BROWS_KEPT = 0.45  # the share of the way by which the brows go back to their usual place
_FREEDOM = [40, 52, 62], [1, 0.45, 0]  # from frame pixels off `_MIDDLE`, to how far a point moves


@dataclass(frozen=True)
class Recipe:
    """hair, faces: people's names in the set. landmarks: 189×2, in the frame."""

    hair: str
    faces: tuple[str, ...]
    landmarks: np.ndarray

    @property
    def contributors(self):
        return self.hair, *self.faces


class Composer:
    """Holds everybody mirrored, at `scale` times the frame, and warped to the set's mean shape.

    `usual` gives, from everybody's landmarks, the usual shape of each one's sex and group.
    """

    def __init__(self, london, usual, scale):
        self.scale, self.size = scale, (WIDTH * scale, HEIGHT * scale)
        self.enlarged = Transform.resize(scale)
        self.photos, self.landmarks_of = {}, {}
        for name, (path, points) in london.items():
            mirror = Transform(np.array([[-1.0, 0, 0], [0, 1, 0]]))
            to_frame = mirror.then(Transform.fit(mirror(points[:2]), EYES[::-1]))
            self.landmarks_of[name] = to_frame(points)
            image = read_image(path)
            flipped = Transform(np.array([[-1.0, 0, image.shape[1] - 1], [0, 1, 0]]))
            to_canvas = flipped.then(to_frame).then(self.enlarged)
            self.photos[name] = to_canvas.warp(image[:, ::-1].copy(), self.size).astype(np.float32)
        self.mean = np.mean(list(self.landmarks_of.values()), axis=0)
        self.warped = {
            n: self._warp(self.photos[n], own, self.mean) for n, own in self.landmarks_of.items()
        }
        self.usual = usual(self.landmarks_of)
        self.departures = {n: own - self.usual[n] for n, own in self.landmarks_of.items()}
        self.share = self._face_share()
        self._eyes = self._eye_share()
        self._reach = self._tone(np.ones(3, np.float32), self.share, _TONE_SIGMA)

    def _warp(self, image, source, target, stiffness=_STIFFNESS):
        return morph(image, self.enlarged(source[_FIRM]), self.enlarged(target[_FIRM]), stiffness)

    def _face_share(self):
        """H×W×1: 1 on the mean shape's face, fading to 0 at its outline."""
        landmarks, face = self.enlarged(self.mean), np.zeros(self.size[::-1], np.uint8)
        cv2.fillPoly(face, [landmarks[_OUTLINE].astype(np.int32)], 1)
        depth = cv2.distanceTransform(face, cv2.DIST_L2, 5) / self.scale
        # Some fringes hang on the forehead, so the blend fades out above the brows.
        above = (landmarks[_BROWS, 1].min() - np.arange(len(face))) / self.scale
        share = np.clip(depth / _SEAM - 0.15, 0, 1) * np.interp(above, *_FOREHEAD_FADE)[:, None]
        return share.astype(np.float32)[..., None]

    def _eye_share(self):
        landmarks, eyes = self.enlarged(self.mean), np.zeros(self.size[::-1], np.float32)
        for lids in _LIDS:
            cv2.fillConvexPoly(eyes, cv2.convexHull(np.rint(landmarks[lids]).astype(np.int32)), 1)
        return cv2.GaussianBlur(eyes, (0, 0), 0.5 * self.scale)[..., None]

    def _tone(self, image, weight, reach):
        """The mean colour near each pixel, within about `reach` frame pixels."""
        small = cv2.resize(image * weight, (WIDTH // 5, HEIGHT // 5), interpolation=cv2.INTER_AREA)
        return cv2.resize(cv2.GaussianBlur(small, (0, 0), reach / 5), self.size) + 1e-3

    def compose(self, recipe):
        donor, face = self.warped[recipe.hair], sum(self.warped[name] for name in recipe.faces)
        face = face / len(recipe.faces)
        face += _UNSHARP_GAIN * (face - cv2.GaussianBlur(face, (0, 0), _UNSHARP_SIGMA * self.scale))
        # The face takes the donor's tone at the seam, so that it joins the neck and ears. Its
        # middle follows from there, and so takes nothing of the donor's features.
        seam = self.share * (1.03 - self.share)
        gain = self._tone(donor, seam, _TONE_SIGMA) / self._tone(face, seam, _TONE_SIGMA)
        lit = face.mean(axis=2) / (self._tone(face, self.share, _TONE_SIGMA) / self._reach).mean(
            axis=2
        )
        face *= gain ** (1 - _EYES_SPARED * self._eyes)
        # Dark skin shows its highlights more.
        darkened = np.clip(1 - gain.mean(axis=2, keepdims=True), 0, 1)
        face += _SHINE * darkened * np.maximum(lit - 1, 0)[..., None]
        landmarks = self._landmarks(recipe)
        both = self._warp(np.dstack([face, self.share]), self.mean, landmarks, _NEW_STIFFNESS)
        face, share = np.dsplit(both, [3])
        # The skull's points keep the hair in shape. The neck's are left to follow the chin.
        held = np.union1d(_FIRM, np.flatnonzero(self.mean[:, 1] < EYES[0, 1]))
        own, new = (self.enlarged(one[held]) for one in (self.landmarks_of[recipe.hair], landmarks))
        head = morph(self.photos[recipe.hair], own, new, _NEW_STIFFNESS)
        return to_bytes(head + share * (face - head))

    def _landmarks(self, recipe):
        """New features, in a head that is the donor's stretched to fit them.

        Any other change to its outline would distort the skull and ears.
        """
        # A blend's texture still resembles its people, so its shape leans away from theirs.
        departure = np.mean([self.departures[name] for name in recipe.faces], axis=0)
        new = recipe.landmarks - _ANTI_CARICATURE * departure
        # A brow that is moved far reads as an expression.
        new[_BROWS] += _BROWS_KEPT * (self.usual[recipe.hair] - new)[_BROWS]
        donor = np.column_stack([self.landmarks_of[recipe.hair], np.ones(len(new))])
        stretched = donor @ np.linalg.lstsq(donor[_FIRM], new[_FIRM], rcond=None)[0]
        away = np.linalg.norm((self.mean - _MIDDLE) * [1, 0.5], axis=1)
        freedom = np.interp(away, *_FREEDOM)
        freedom[_LOOSE] = 0
        return stretched + freedom[:, None] * (new - stretched)
