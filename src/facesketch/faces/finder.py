"""Finding faces: the detector proposes, and the landmark network confirms."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from facesketch import assets
from facesketch.execution.network import Network
from facesketch.faces import detector, landmarks
from facesketch.faces.detector import Proposal
from facesketch.faces.landmarks import Landmarks

# Raise this when a change to the code moves the landmarks, so that stored vectors are made again.
VERSION = 2

# The detector makes passes over ever larger copies of the image. A face's size is its eye distance.
_FIRST_PASS_PIXELS, _LAST_PASS_PIXELS = 144**2, 4_000_000
_MOST_ENLARGED = 2.5  # times, for the first pass over a tiny image
_LEAST_ZOOM, _MOST_ZOOM = 1.15, 3  # times, from one pass to the next
_MOST_PROPOSALS = 200  # in one pass
_RELIABLE_SIZE = detector.SMALLEST + 1  # pixels of a pass, from which the detector misses little
_SMALLEST_SIZE = 9  # pixels of the image; smaller faces are not taken
_BACKGROUND_SHARE = 0.42  # of the largest face's size; smaller faces are in the background
_SAME_FACE_DISTANCE = 1.1  # eye distances between two middles, below which they are one face

# A candidate's score is in log odds: the landmark network's, plus the detector's times a weight.
_DETECTOR_WEIGHT = 2
_WORTH_REFINING = -2  # the landmark network's log odds, from which it is run a second time
_NEEDED_SCORE = 6.0  # for an upright face of a usual size
_USUAL_SHARE = 0.1  # of the image's side: the smallest usual size
_NEEDED_PER_HALVING = 1.5  # more, each time the size halves, since small false faces are many
_NEEDED_IF_TURNED = 3.0  # more, for a face that is on its side or upside down
_SURE_MARGIN = 4.0  # above the needed score, from which no better candidate is sought


@dataclass(frozen=True)
class _Candidate:
    landmarks: Landmarks
    margin: float  # by which its score passes the one that a face of its size and angle needs


@dataclass(frozen=True, eq=False)
class FaceFinder:
    """Finds faces and their landmarks in grey photos and sketches. Threads may share one."""

    detector: Network
    landmarker: Network

    @cached_property
    def identity(self) -> str:
        """A hash that changes whenever the same image could give other landmarks."""
        return hashlib.sha256(
            b"%d" % VERSION + self.detector.model + self.landmarker.model
        ).hexdigest()

    def locate(self, grey: np.ndarray, eyes: np.ndarray) -> Landmarks:
        """The landmarks of the face whose eyes are roughly at `eyes`."""
        return self._refined(grey, landmarks.locate(self.landmarker, grey, eyes))

    def find(self, grey: np.ndarray, *, thorough: bool = False) -> list[Landmarks]:
        """The faces in H×W `grey`, whichever way up they are, with the largest first.

        It starts on a reduced image, and goes closer only while it is sure of no face, or could be
        missing one in the foreground. A `thorough` search also gives the small faces in the
        background.
        """
        scale = min((_FIRST_PASS_PIXELS / grey.size) ** 0.5, _MOST_ENLARGED)
        closest = min((_LAST_PASS_PIXELS / grey.size) ** 0.5, _RELIABLE_SIZE / _SMALLEST_SIZE)
        found: list[_Candidate] = []
        while min(grey.shape) >= 2 * _SMALLEST_SIZE:
            for proposal in detector.propose(self.detector, grey, scale)[:_MOST_PROPOSALS]:
                self._confirm(grey, proposal, found)
            sure = [one.landmarks.size for one in found if one.margin > _SURE_MARGIN]
            needed = (
                closest
                if thorough or not sure
                else _RELIABLE_SIZE / (_BACKGROUND_SHARE * max(sure))
            )
            if min(needed, closest) < _LEAST_ZOOM * scale:
                break
            scale = min(needed, closest, _MOST_ZOOM * scale)
        faces = sorted((one.landmarks for one in found), key=lambda face: -face.size)
        return [face for face in faces if thorough or face.size > _BACKGROUND_SHARE * faces[0].size]

    def _confirm(self, grey: np.ndarray, proposal: Proposal, found: list[_Candidate]) -> None:
        """Add the proposed face to `found`, if it is one and nothing likelier is in its place."""
        if any(one.margin > _SURE_MARGIN for one in _overlapping(found, proposal.eyes)):
            return
        best = None
        # The detector can take a masked or sketchy face to be the wrong way up.
        for quarters in (0, 2, 1, 3):
            one = self._candidate(grey, proposal.turned(quarters), proposal.log_odds)
            best = one if best is None or one.margin > best.margin else best
            if best.margin > _SURE_MARGIN or proposal.log_odds < 0:
                break
        if best is None or best.margin <= 0:
            return
        rivals = _overlapping(found, best.landmarks.frontal_eyes)
        if all(best.margin > rival.margin for rival in rivals):
            found[:] = [one for one in found if not any(one is rival for rival in rivals)] + [best]

    def _candidate(self, grey: np.ndarray, eyes: np.ndarray, detector_odds: float) -> _Candidate:
        face = landmarks.locate(self.landmarker, grey, eyes)
        if face.upright > _WORTH_REFINING:
            face = self._refined(grey, face)
        if face.size < _SMALLEST_SIZE:
            return _Candidate(face, -np.inf)
        left, right = face.frontal_eyes
        halvings = max(np.log2(_USUAL_SHARE * grey.size**0.5 / face.size), 0)
        needed = _NEEDED_SCORE + _NEEDED_PER_HALVING * halvings
        needed += _NEEDED_IF_TURNED * (right[0] - left[0] < 0.5 * face.size)
        return _Candidate(face, face.upright + _DETECTOR_WEIGHT * detector_odds - needed)

    def _refined(self, grey: np.ndarray, rough: Landmarks) -> Landmarks:
        if rough.size < 2:
            return rough
        return landmarks.locate(self.landmarker, grey, rough.frontal_eyes, mirror=True)


def _overlapping(found: list[_Candidate], eyes: np.ndarray) -> list[_Candidate]:
    """The candidates that lie where a face with these frontal eyes would."""
    if not found:
        return []
    middle, size = detector.middle_of(eyes), float(np.linalg.norm(eyes[1] - eyes[0]))
    return [
        one
        for one in found
        if np.linalg.norm(one.landmarks.points.mean(axis=0) - middle)
        < _SAME_FACE_DISTANCE * max(one.landmarks.size, size)
    ]


@cache
def builtin_finder() -> FaceFinder:
    files = detector.FILE, landmarks.FILE
    return FaceFinder(*(Network((assets.FOLDER / file).read_bytes()) for file in files))
