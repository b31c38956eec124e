"""A matcher's vectors for files and frames, made as enrolment and search make them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facesketch.errors import DataError, FacesketchError
from facesketch.evaluation.conditions import Change
from facesketch.evaluation.datasets import Images
from facesketch.evaluation.framing import subject_of
from facesketch.evaluation.scores import NO_FACE
from facesketch.execution.executor import Executor
from facesketch.faces.face import Face
from facesketch.inputs.images import Encoded
from facesketch.inputs.listing import fetch
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.regions import hidden_mask


@dataclass(frozen=True)
class Embeddings:
    """N files, a row each. Where no face was found, the vectors are zero and the eyes NaN.

    vectors: N×D, as a gallery stores them.
    queries: N×D, as they are searched with.
    is_sketch: N, whether each face was taken for a sketch.
    eyes: N×2×2, (x, y) in each file's pixels.
    """

    vectors: np.ndarray
    queries: np.ndarray
    is_sketch: np.ndarray
    eyes: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return np.isfinite(self.eyes).all(axis=(1, 2))

    def __getitem__(self, rows: np.ndarray | slice) -> Embeddings:
        return Embeddings(
            self.vectors[rows], self.queries[rows], self.is_sketch[rows], self.eyes[rows]
        )

    def scores(self, gallery: Embeddings) -> np.ndarray:
        """N×G: these faces as queries against a gallery's."""
        return np.where(
            self.found[:, None] & gallery.found, self.queries @ gallery.vectors.T, NO_FACE
        )


@dataclass(frozen=True)
class Searcher:
    """With `aligned`, files are taken as the frame, and no face is sought."""

    executor: Executor
    matcher: Matcher
    aligned: bool = False

    def photos(self, files: Sequence[Path]) -> Embeddings:
        """Enrolled as photos, whatever they look like."""
        return self._files(files, enrolled=True)

    def sketches(self, files: Sequence[Path]) -> Embeddings:
        """Each is taken for what it looks like, as a search takes it."""
        return self._files(files, enrolled=False)

    def _files(self, files: Sequence[Path], enrolled: bool) -> Embeddings:
        work = partial(_embed_file, self.matcher, enrolled, self.aligned)
        rows = [row for _, row in self.executor.attempt(work, files, "Finding faces", fetch)]
        found = [row for row in rows if not isinstance(row, FacesketchError)]
        if not found:
            raise DataError(f"none of {len(files)} pictures has a usable face, as in {rows[0]}")
        zeros = np.zeros_like(found[0][0])
        no_face = zeros, zeros, False, np.full((2, 2), np.nan)
        filled = [no_face if isinstance(row, FacesketchError) else row for row in rows]
        return Embeddings(*map(np.array, zip(*filled, strict=True)))

    def frames(
        self, images: Images, drawn: bool, change: Change | None = None, hide: Sequence[str] = ()
    ) -> np.ndarray:
        """N×D: aligned sketches (if `drawn`) as queries, or aligned photos as they are enrolled.

        `change` is applied to each image first, and `hide` names the regions to leave out.
        """
        changed = list(map(change, images) if change else images)
        work = partial(_embed_frame, self.matcher, drawn, hide)
        return np.array(list(self.executor.map(work, changed, "Describing")))

    def first_chances(self, scores: np.ndarray, drawn: bool | np.ndarray) -> np.ndarray:
        """For each row of scores, the probability that a stranger would score as high as its best.

        A NaN score stands for a photo that is not in that search's gallery.
        """
        chances = []
        for row, is_sketch in zip(scores, np.broadcast_to(drawn, len(scores)), strict=True):
            row, calibration = row[np.isfinite(row)], self.matcher.calibration_for(is_sketch)
            chances.append(calibration.chances(row.max(keepdims=True), row, len(row))[0])
        return np.array(chances)


def _embed_file(
    matcher: Matcher, enrolled: bool, aligned: bool, file: Encoded
) -> tuple[np.ndarray, np.ndarray, bool, np.ndarray]:
    """One row of `Embeddings`."""
    face = subject_of(file, aligned)
    query = matcher.embed(face, face.is_sketch)
    vector = matcher.embed(face, False) if enrolled and face.is_sketch else query
    return vector, matcher.as_query(query, face.is_sketch), face.is_sketch, face.eyes


def _embed_frame(
    matcher: Matcher, drawn: bool, hide: Sequence[str], frame: np.ndarray
) -> np.ndarray:
    face = Face(frame)
    vector = matcher.embed(face, drawn, hidden_mask(hide, face))
    return matcher.as_query(vector, True) if drawn else vector
