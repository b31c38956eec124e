"""What a gallery needs of a matcher."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from facesketch import archive
from facesketch.faces.face import Face
from facesketch.faces.finder import builtin_finder
from facesketch.files import PathLike, write_whole
from facesketch.recognition.calibration import Calibration

# Raise this when a change to the code alters what a matcher makes of a face with given landmarks.
PREPROCESSING = 2


class Matcher:
    """Turns a photo or a sketch into a unit vector, for comparing by inner product.

    `fs.embed`, `fs.score_matrix` and `fs.Gallery` take one as `matcher`, and by default use the
    built-in one. Others come from `fs.fit_matcher`, `fs.with_recogniser`, `fs.load_matcher` and
    `Style.matcher`.

    description: a few words on what it is, as search results give them.
    """

    KIND: ClassVar[str]  # of its file
    description: str
    # The standardised scores below which two photos clearly show two people, and above which they
    # probably show one. These suit a matcher that was made for sketches alone.
    same_person: tuple[float, float] = (-1.0, 7.0)

    def embed(self, face: Face, drawn: bool, hidden: np.ndarray | None = None) -> np.ndarray:
        """The face's float32 unit vector. `drawn` says that it is a sketch.

        `hidden` is a 250×200 boolean mask of the frame's pixels to leave out.
        """
        raise NotImplementedError

    def as_query(self, vector: np.ndarray, drawn: bool) -> np.ndarray:
        """A query's `vector`, or N×D of them, with its parts weighted for a sketch or a photo.

        A score is the inner product of this with a gallery photo's vector.
        """
        return vector

    def fitted(self, stored: Callable[[], Matcher | None] = lambda: None) -> Matcher:
        """This matcher, once it has done any fitting that was put off until its first use.

        `stored` gives the matcher that a gallery holds. If that is an earlier result of the same
        fitting, it is returned instead, and nothing is fitted.
        """
        return self

    def calibration_for(self, drawn: bool) -> Calibration:
        """What its scores mean for a sketch query, or for a photo query."""
        raise NotImplementedError

    def contradicts(self, vector: np.ndarray, others: np.ndarray) -> bool:
        """Whether a photo clearly shows none of the faces in `others`, the N×D photo vectors."""
        return bool((others @ self.as_query(vector, False)).max() < self.different_face_score)

    @property
    def different_face_score(self) -> float:
        """A photo query's score below which two photos clearly show two people."""
        return self.calibration_for(drawn=False).score_at(self.same_person[0])

    @property
    def same_face_score(self) -> float:
        """A photo query's score from which two photos probably show one person."""
        return self.calibration_for(drawn=False).score_at(self.same_person[1])

    def fingerprint(self) -> bytes:
        """Bytes that differ whenever the weights that shape a photo's vector do."""
        return self.content

    def pack(self) -> bytes:
        raise NotImplementedError

    @classmethod
    def unpack(cls, info: dict[str, Any], arrays: archive.Arrays) -> Matcher:
        raise NotImplementedError

    @cached_property
    def content(self) -> bytes:
        """The bytes of its file."""
        return self.pack()

    @cached_property
    def identity(self) -> str:
        """A hash of all that shapes a photo's vector. Compare vectors of one identity only."""
        made_by = f"{builtin_finder().identity} {PREPROCESSING}".encode() + self.fingerprint()
        return hashlib.sha256(made_by).hexdigest()[:16]

    def save(self, path: PathLike) -> None:
        """Write it for `fs.load_matcher`. Like Pillow's `save`, this replaces any file at `path`.

        A style's matcher holds the style's faces, so the file is readable by its owner only.
        """
        write_whole(path, self.content, private=True)
