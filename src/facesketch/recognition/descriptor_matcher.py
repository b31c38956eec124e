"""The built-in matcher: local descriptors, and a discriminant projection to one short vector."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np

from facesketch import archive
from facesketch.execution.network import Network
from facesketch.execution.progress import track
from facesketch.faces.face import Face
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.descriptors import Describer, Framed, Template
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.subspace import unit

DIMENSIONS = 384
_VARIED = 4000  # invented pairs that steady the scatter matrices
_RIDGE = 2.0  # added to the within-person scatter, in units of its mean variance
_WHITENING = 0.3  # 0.5 would give every axis an equal say, the noisy ones too
_PRIOR_PAIRS = 300  # a user's pairs count for as much as the built-in fit when they are this many

FramedPair = tuple[Framed, Framed]


@dataclass(eq=False)
class DescriptorMatcher(Matcher):
    KIND = "matcher"

    describer: Describer
    means: np.ndarray  # 2×D: of photos, and of sketches
    projection: np.ndarray  # D×DIMENSIONS
    calibration: Calibration
    description: str

    def embed(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        return self.embed_framed(Framed.of(face, drawn), drawn, hidden)

    def embed_framed(
        self, face: Framed, drawn: bool, hidden: np.ndarray | None = None
    ) -> np.ndarray:
        if hidden is not None:
            # Whatever was drawn there must not reach the cells beside it either.
            clear = (~hidden).astype(np.float32)
            around, share = (cv2.blur(one, (41, 41)) for one in (face.image * clear, clear))
            filled = (around + 1e-3 * face.image[~hidden].mean()) / (share + 1e-3)
            face = replace(face, image=np.where(hidden, filled, face.image).astype(np.uint8))
        row = self.describer(self.describer.template.crop(face)) - self.means[int(drawn)]
        if hidden is not None:
            row *= self.describer.seen(face, hidden, len(row))
        return unit(row @ self.projection)

    def scores(self, pairs: Sequence[FramedPair]) -> np.ndarray:
        """Each pair's sketch (rows) against each pair's photo."""
        photos, sketches = (
            np.array([self.embed_framed(pair[drawn], bool(drawn)) for pair in pairs])
            for drawn in (0, 1)
        )
        return sketches @ photos.T

    @classmethod
    def fit(
        cls,
        describer: Describer,
        pairs: Sequence[FramedPair],
        calibration: Calibration,
        description: str,
    ) -> "DescriptorMatcher":
        """Learn the projection from some hundreds of pairs."""
        from scipy.linalg import eigh

        rng = np.random.default_rng(0)
        real = _rows(describer, pairs)
        chosen = track(rng.integers(len(pairs), size=_VARIED), "Fitting the matcher", _VARIED)
        varied = np.array(
            [[*map(describer, describer.template.varied(rng, *pairs[n]))] for n in chosen]
        )
        within, between = (a + b for a, b in zip(_scatters(real), _scatters(varied), strict=True))
        ridge = _RIDGE * np.trace(within) / len(within) * np.eye(len(within), dtype=np.float32)
        values, axes = (
            part[..., -DIMENSIONS:] for part in eigh(between, within + ridge, driver="gvd")
        )
        return cls(
            describer,
            real.mean(axis=0),
            _as_stored(axes / values**_WHITENING),
            calibration,
            description,
        )

    def adapted(self, pairs: Sequence[FramedPair]) -> "DescriptorMatcher":
        """Moved toward `pairs`, as far as their number warrants."""
        rows = _rows(self.describer, pairs)
        share = len(pairs) / (len(pairs) + _PRIOR_PAIRS)
        # A mean needs far fewer pairs than a scatter does.
        means = self.means + len(pairs) / (len(pairs) + 30) * (rows.mean(axis=0) - self.means)
        within = _scatters(rows @ self.projection)[0]
        within *= share * len(within) / max(np.trace(within), 1e-12)
        values, axes = np.linalg.eigh(within + (1 - share) * np.eye(len(within)))
        projection = _as_stored(self.projection @ (axes / np.sqrt(values)))
        description = f"{self.description}, fitted to {len(pairs)} pairs"
        return replace(self, means=means, projection=projection, description=description)

    def pack(self) -> bytes:
        info = {"calibration": asdict(self.calibration), "description": self.description}
        arrays = {
            "network": archive.as_array(self.describer.network.model),
            "template": self.describer.template.points,
            "means": self.means,
            "projection": self.projection.astype(np.float16),
        }
        return archive.pack(self.KIND, info, arrays)

    @classmethod
    def unpack(cls, info: dict[str, Any], arrays: archive.Arrays) -> "DescriptorMatcher":
        describer = Describer(Network(arrays["network"].tobytes()), Template(arrays["template"]))
        projection, calibration = (
            _as_stored(arrays["projection"]),
            Calibration(**info["calibration"]),
        )
        return cls(describer, arrays["means"], projection, calibration, info["description"])


def _as_stored(projection: np.ndarray) -> np.ndarray:
    return projection.astype(np.float16).astype(np.float32)


def _rows(describer: Describer, pairs: Sequence[FramedPair]) -> np.ndarray:
    """2N×2×D: each pair, and its mirror image."""
    crops = ([describer.template.crop(face) for face in pair] for pair in pairs)
    return np.array([[describer(c[:, ::step]) for c in two] for two in crops for step in (1, -1)])


def _scatters(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within people and between them, from N×2×D."""
    rows = rows - rows.mean(axis=0)
    differences, middles = rows[:, 0] - rows[:, 1], rows.mean(axis=1)
    return differences.T @ differences / len(rows), middles.T @ middles / len(rows)
