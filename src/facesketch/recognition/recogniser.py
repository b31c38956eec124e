"""A face recogniser as a part of the matcher: our own network, or one that the user brings."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facesketch import archive
from facesketch.execution.network import Network
from facesketch.faces import arcface
from facesketch.faces.face import Face
from facesketch.inputs.images import to_rgb
from facesketch.recognition.subspace import unit

# What a network expects of the crop: RGB levels from 0 to 255, less a mean and over a deviation.
INPUTS = {
    "arcface": np.full((2, 3), 127.5, "f4"),  # InsightFace's `arcface_onnx.py`
    "sface": np.array([[0] * 3, [1] * 3], "f4"),  # OpenCV's `FaceRecognizerSF`, and MXNet's ArcFace
    "imagenet": np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], "f4"),
}
GREY = "grey"  # our own network takes one plane of grey levels
_PRIOR_PAIRS = 30  # this many of a user's pairs move the sketches' offset half way to their own


def crop_of(face: Face, hidden: np.ndarray | None = None, *, grey: bool) -> np.ndarray:
    """ArcFace's 112×112 crop. The frame's `hidden` pixels get the mean of the others."""
    to_crop, size = arcface.to_crop(face.landmarks.points), (arcface.SIDE, arcface.SIDE)
    crop = to_crop.warp(face.grey, size) if grey else to_rgb(to_crop.warp(face.image, size))
    if hidden is None:
        return crop
    covered = face.transform.inverse.then(to_crop).warp(hidden * np.uint8(255), size) > 20
    if covered.all():
        return np.zeros_like(crop)
    return np.where(covered if grey else covered[..., None], crop[~covered].mean(axis=0), crop)


@dataclass(frozen=True, eq=False)
class Recogniser:
    """A network that gives a face D values, and the corrections that are applied to them.

    inputs: what the network takes: `GREY`, or one of `INPUTS`.
    offset: D values, by which a sketch's vector differs from its photo's on average.
    whitening: D×D; it discounts what differs between one person's photos.
    """

    network: Network
    inputs: str
    offset: np.ndarray
    whitening: np.ndarray

    @classmethod
    def plain(cls, network: Network, inputs: str, dimensions: int) -> Recogniser:
        """With no offset and no whitening."""
        zeros = np.zeros(dimensions, np.float32)
        return cls(network, inputs, zeros, np.eye(dimensions, dtype=np.float32))

    @property
    def dimensions(self) -> int:
        return len(self.offset)

    def describe(self, crop: np.ndarray) -> np.ndarray:
        """What a user's network gives for an RGB crop, at unit length."""
        mean, deviation = INPUTS[self.inputs]
        planes = ((crop - mean) / deviation).transpose(2, 0, 1)
        return unit(self.network(planes[None])[0].ravel())

    def features(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        """The network's D values at unit length, averaged with those of the mirror image.

        A user's network may be slow, so it sees the mirror image of a sketch only.
        """
        crop = crop_of(face, hidden, grey=self.inputs == GREY)
        if self.inputs == GREY:  # in one batch, which a user's model may not take
            return unit(unit(self.network(np.stack([crop, crop[:, ::-1]])[:, None])[0]).sum(axis=0))
        vector = self.describe(crop)
        return unit(vector + self.describe(crop[:, ::-1])) if drawn else vector

    def project(self, features: np.ndarray, drawn: bool) -> np.ndarray:
        return unit((features - drawn * self.offset) @ self.whitening)

    def adapted(self, pairs: Sequence[tuple[Face, Face]]) -> Recogniser:
        """With the offset moved toward that of these (photo, sketch) pairs."""
        own = [self.features(sketch, True) - self.features(photo, False) for photo, sketch in pairs]
        share = len(pairs) / (len(pairs) + _PRIOR_PAIRS)
        return replace(self, offset=self.offset + share * (np.mean(own, axis=0) - self.offset))

    @cached_property
    def fingerprint(self) -> bytes:
        """A hash of all that shapes a photo's vector."""
        return hashlib.sha256(
            self.network.model + self.inputs.encode() + self.whitening.tobytes()
        ).digest()

    def pack(self) -> tuple[dict[str, Any], archive.Arrays]:
        arrays = {name: getattr(self, name) for name in ("offset", "whitening")}
        return {"inputs": self.inputs}, {**arrays, "network": archive.as_array(self.network.model)}

    @classmethod
    def unpack(cls, info: dict[str, Any], arrays: archive.Arrays) -> Recogniser:
        fitted = (arrays[name] for name in ("offset", "whitening"))
        return cls(Network(arrays["network"].tobytes()), info["inputs"], *fitted)
