"""Tang and Wang's global eigentransformation (ICCV 2003), a baseline of the MRF paper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facesketch.errors import SettingsError
from facesketch.faces.face import Face
from facesketch.faces.morph import morph
from facesketch.synthesis.direction import Direction, Method, Request


class _Transformation:
    """Rebuilds a vector from the sources by PCA, and mixes the targets in the same shares."""

    def __init__(self, sources: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> None:
        self.targets = np.array(targets, np.float32)
        self.sources = np.array(sources, np.float32).reshape(len(sources), -1)
        self.origin = self.sources.mean(axis=0)
        self.sources -= self.origin
        self.gram = (self.sources @ self.sources.T).astype(np.float64)

    def __call__(self, source: np.ndarray, energy: float, exclude: int | None) -> np.ndarray:
        used = np.arange(len(self.gram)) != exclude
        gram = self.gram[np.ix_(used, used)]
        centre = np.eye(len(gram)) - 1 / len(gram)
        values, mixes = (part[..., ::-1] for part in np.linalg.eigh(centre @ gram @ centre))
        kept = (np.cumsum(values) - values < energy * values.sum()) & (values > 1e-5 * values[0])
        along = (self.sources @ (source.ravel() - self.origin).astype(np.float32))[used]
        along = centre @ (along - gram.mean(axis=1))
        shares = np.zeros(len(used), np.float32)
        shares[used] = mixes[:, kept] @ (along @ mixes[:, kept] / values[kept]) + 1 / len(gram)
        return np.tensordot(shares, self.targets, 1)


class _Model:
    """A style's two transformations, and the mean landmarks that textures are warped to."""

    def __init__(self, direction: Direction) -> None:
        sides = [direction.sources(grey=True), list(direction.targets)]
        landmarks = [[Face(image).frame_landmarks for image in side] for side in sides]
        means = self.source_mean, self.target_mean = [np.mean(own, axis=0) for own in landmarks]
        textures = [
            [morph(image, points, mean) for image, points in zip(side, own, strict=True)]
            for side, own, mean in zip(sides, landmarks, means, strict=True)
        ]
        self.texture, self.landmarks = _Transformation(*textures), _Transformation(*landmarks)


@dataclass(frozen=True)
class Eigen(Method):
    """Transforms the whole face at once: its landmarks and its texture, separately.

    energy: the share of the training faces' variance that the eigenfaces keep.
    """

    energy: float = 0.99

    def __post_init__(self) -> None:
        if not 0 < self.energy <= 1:
            raise SettingsError("energy must be above 0 and at most 1")

    def draw(self, image: np.ndarray, direction: Direction, request: Request) -> np.ndarray:
        texture, landmarks = self.transform(image, direction, request.exclude)
        return morph(texture, _model(direction).target_mean, landmarks)

    def transform(
        self, image: np.ndarray, direction: Direction, exclude: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The counterpart's texture, as bytes warped to the mean landmarks, and its landmarks."""
        model, image = _model(direction), direction.as_source(image, grey=True)
        texture, landmarks = _separate(image, model.source_mean)
        texture = np.rint(model.texture(texture, self.energy, exclude)).clip(0, 255)
        landmarks = model.landmarks(landmarks, self.energy, exclude)
        return texture.astype(np.uint8), landmarks.astype(float)

    def separate(self, target: np.ndarray, direction: Direction) -> tuple[np.ndarray, np.ndarray]:
        """A real image of the target's kind, in the form that `transform` returns."""
        return _separate(target, _model(direction).target_mean)


def _model(direction: Direction) -> _Model:
    return direction.once("eigen", lambda: _Model(direction))


def _separate(image: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    landmarks = Face(image).frame_landmarks
    return morph(image, landmarks, mean), landmarks
