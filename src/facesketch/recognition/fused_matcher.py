"""The built-in matcher: several parts, whose scores are weighted by the kind of query and added.

The local descriptors are best at finding the very photo that a sketch was drawn from, and the
recogniser at finding the person on another day. A user's own recogniser is one more part.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from facesketch import archive
from facesketch.faces.face import Face
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.descriptors import Descriptors
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.recogniser import Recogniser
from facesketch.recognition.subspace import unit

BUILT_IN = "built-in matcher"


@dataclass(eq=False)
class FusedMatcher(Matcher):
    """A face's vector is its parts' unit vectors end to end, scaled to unit length.

    weights: 2×parts, for a photo query and for a sketch query.
    calibrations: for those two kinds.
    same_person: the standardised scores below which two photos clearly show two people, and above
        which they probably show one.
    """

    KIND = "matcher"

    descriptors: Descriptors
    recognisers: list[Recogniser]
    weights: np.ndarray
    calibrations: list[Calibration]
    description: str
    same_person: tuple[float, float] = Matcher.same_person

    @property
    def parts(self) -> list[Descriptors | Recogniser]:
        return [self.descriptors, *self.recognisers]

    def embed(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        return self.join([part.features(face, drawn, hidden) for part in self.parts], drawn)

    def join(self, features: Sequence[np.ndarray], drawn: bool) -> np.ndarray:
        """The vector of a face from each part's `features` of it, or N vectors from N rows each."""
        vectors = [part.project(one, drawn) for part, one in zip(self.parts, features, strict=True)]
        return unit(np.concatenate(vectors, axis=-1))

    def as_query(self, vector: np.ndarray, drawn: bool) -> np.ndarray:
        lengths = [part.dimensions for part in self.parts]
        return unit(vector * self.weights[int(drawn)].repeat(lengths))

    def calibration_for(self, drawn: bool) -> Calibration:
        return self.calibrations[int(drawn)]

    def fingerprint(self) -> bytes:
        return b"".join(part.fingerprint for part in self.parts)

    def adapted(self, pairs: Sequence[tuple[Face, Face]]) -> FusedMatcher:
        """A copy that is adapted to (photo, sketch) pairs. The more pairs, the further it moves."""
        return replace(
            self,
            descriptors=self.descriptors.adapted(pairs),
            recognisers=[part.adapted(pairs) for part in self.recognisers],
            description=f"{self.description}, fitted to {len(pairs)} pairs",
        )

    def pack(self) -> bytes:
        arrays, recognisers = {"weights": self.weights, **self.descriptors.pack()}, []
        for number, part in enumerate(self.recognisers):
            about, own = part.pack()
            arrays |= archive.nest(f"recogniser {number}", own)
            recognisers.append(about)
        info = {
            "recognisers": recognisers,
            "calibrations": [asdict(one) for one in self.calibrations],
            "same person": self.same_person,
            "description": self.description,
        }
        return archive.pack(self.KIND, info, arrays)

    @classmethod
    def unpack(cls, info: dict[str, Any], arrays: archive.Arrays) -> FusedMatcher:
        descriptors, description = Descriptors.unpack(arrays), info["description"]
        if info["version"] == 1:  # the descriptors alone, calibrated on sketches
            sketches = Calibration(**info["calibration"])
            both, weights = [sketches.unmeasured(), sketches], np.ones((2, 1), np.float32)
            return cls(descriptors, [], weights, both, description)
        recognisers = [
            Recogniser.unpack(about, archive.under(f"recogniser {number}", arrays))
            for number, about in enumerate(info["recognisers"])
        ]
        both = [Calibration(**one) for one in info["calibrations"]]
        different, same = info["same person"]
        return cls(
            descriptors, recognisers, arrays["weights"], both, description, (different, same)
        )
