"""Every training face, model-labelled with our landmarks and cut to one canvas.

The canvas is ArcFace's crop with a margin. It is all made once, from `label_points.py`'s files, and
kept in `checkpoints/faces`.
"""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

from facesketch.execution.progress import track
from facesketch.faces import arcface
from facesketch.faces.face import Face
from facesketch.faces.finder import builtin_finder
from facesketch.faces.frame import Transform, corners_of
from facesketch.faces.landmarks import COUNT, EYE_PAIR, MOUTH_CORNERS, frontal_eyes
from facesketch.inputs.images import read_image, to_grey, to_rgb
from training.data import london_faces, training_pairs
from training.script import CHECKPOINTS

CANVAS, MARGIN = 192, 40  # pixels along its side, and around ArcFace's crop
FOLDER = CHECKPOINTS / "faces"
# One person in this many is set aside for validation.
VALIDATION = {"fairface": 8, "utkface": 20, "celebamask": 20, "lfw": 3, "fs2k": 6, "london": 10}
STYLES = {"1": 0, "2": 1, "3": 2, "cufs": 3, "cufsf": 4}  # FS2K's three artists, and two more
# The London Set's number for each of our points.
_LONDON = [0, 1, 18, 27, 22, 23, 20, 25, 29, 32, 71, 82, 73, 80, 76, 77, 51, 57, 62, 67, 87, 93]
_LONDON += [109, 112, 111, 114, 125, 133, 126, 132, 127, 131, 128, 130, 55, 90, 96, 106, 129]
_MESH_WITHOUT_IRISES = 468  # an eye's point is its middle, wherever it looks
_MESH_NEIGHBOURS, _MESH_RIDGE = 6, 0.01  # the points that are mixed for a landmark, and a penalty
YUNET_POINTS, YUNET_SCORE = slice(4, 14), 14  # columns: five (x, y), and a score from 0 to 1
LIKELY_FACE = 0.6  # that score, from which YuNet's points are used
_EYES_AGREE = 0.12  # eye distances between the mesh's eyes and the published ones
_FIELDS = [
    ("file", "U120"),
    ("source", "U12"),
    ("person", "U60"),
    ("sitting", "U120"),
    ("validation", bool),
    ("style", int),  # of a sketch; -1 for a photo
    ("photo", int),  # the row of the photo that a sketch was drawn from, or a photo's own
    ("points", "f4", (COUNT, 2)),  # on the canvas; NaN where unknown
    ("to_canvas", "f8", (2, 3)),
    ("corners", "f4", (4, 2)),  # of the picture, on the canvas
]


@dataclass(frozen=True)
class Faces:
    """A table of all the training faces, and the picture of each. A face's number is its row."""

    rows: np.ndarray  # with the fields above
    canvases: np.ndarray  # N×CANVAS×CANVAS, grey

    @classmethod
    def load(cls, data: Path) -> Faces:
        if not (FOLDER / "rows.npy").exists():
            _cut_canvases(data)
        return cls(np.load(FOLDER / "rows.npy"), np.load(FOLDER / "canvases.npy", "r"))

    def face(self, data: Path, number: int) -> Face:
        """The labelled face in its file, with the landmarks that our own finder gives it."""
        row = self.rows[number]
        eyes = eyes_in_file(row)
        image = read_image(data / row["file"])
        found = builtin_finder().locate(to_grey(image), eyes)
        return Face(image, found.eyes, found=found)

    def in_colour(self, data: Path, number: int) -> np.ndarray:
        """A photo's canvas, from its file."""
        row = self.rows[number]
        return Transform(row["to_canvas"]).warp(
            to_rgb(read_image(data / row["file"])), (CANVAS,) * 2
        )

    def where(self, *, validation: bool, drawn: bool, sources=()) -> np.ndarray:
        """The numbers of such faces, among those that have all their points."""
        rows = self.rows
        chosen = (rows["validation"] == validation) & ((rows["style"] >= 0) == drawn)
        chosen &= np.isfinite(rows["points"]).all(axis=(1, 2))
        return np.flatnonzero(chosen & (np.isin(rows["source"], sources) if sources else True))


def eyes_in_file(row):
    """The 2×2 frontal eyes of one of `Faces.rows`, in the pixels of its file."""
    return Transform(row["to_canvas"]).inverse(frontal_eyes(row["points"]))


def labels(name):
    """What `label_points.py` made of a set of N files: their names, YuNet's faces, and a mesh.

    The faces are N×12×15, with the columns `YUNET_POINTS` and `YUNET_SCORE`. The mesh, of each
    file's first face, is N×468×2.
    """
    with np.load(CHECKPOINTS / f"points/{name}.npz") as saved:
        return saved["files"].tolist(), saved["faces"], saved["meshes"][:, :_MESH_WITHOUT_IRISES]


def people_label(file):
    """What `label_people.py` made of a picture, which is named as in `Faces.rows`."""
    return to_grey(read_image((CHECKPOINTS / "people" / file).with_suffix(".png")))


def mesh_to_landmarks(data):
    """The COUNT×468 matrix that gives each landmark as a mix of nearby mesh points.

    It is fitted on the London Set, which alone has all our points.
    """
    files, _, meshes = labels("london")
    marked = london_faces(data).values()
    meshes = np.array([meshes[files.index(p.relative_to(data).as_posix())] for p, _ in marked])
    points = np.array([points[_LONDON] for _, points in marked])
    mixes = np.zeros((COUNT, _MESH_WITHOUT_IRISES))
    for number in range(COUNT):
        offsets = meshes - points[:, [number]]
        nearest = np.argsort(np.square(offsets).sum(axis=(0, 2)))[:_MESH_NEIGHBOURS]
        gram = np.einsum("fad,fbd->ab", offsets[:, nearest], offsets[:, nearest])
        ridge = _MESH_RIDGE * np.trace(gram) * np.eye(len(gram))
        weights = np.linalg.solve(gram + ridge, np.ones(len(gram)))
        mixes[number, nearest] = weights / weights.sum()
    return mixes


def _labelled(name, mixes):
    """Each file's landmarks and five points. Where the mesh failed, YuNet's points are used."""
    found = {}
    for file, faces, mesh in zip(*labels(name), strict=True):
        points, five = mixes @ mesh, faces[0, YUNET_POINTS].reshape(5, 2)
        if np.isfinite(points).all():
            found[file] = points, arcface.five_points(points)
        elif faces[0, YUNET_SCORE] > LIKELY_FACE:
            points[EYE_PAIR], points[MOUTH_CORNERS] = five[:2], five[3:]
            found[file] = points, five
    return found


def _listed(data):
    """For each face: its file, source, person, sitting, validation, style, and labels."""
    mixes = mesh_to_landmarks(data)
    with (data / "fs2k/train/people.csv").open() as file:
        sitters = {row["stem"]: row for row in csv.DictReader(file)}
    drawings = {path.stem: path for path in (data / "fs2k/train/sketches").iterdir()}
    for source, one_in in VALIDATION.items():
        for file, found in _labelled(source, mixes).items():
            person, sitting = Path(file).parent.name if source == "lfw" else Path(file).stem, file
            if source == "fs2k":
                row = sitters[person]
                person, sitting = row["person"], row["sitting"]
            about = source, f"{source}/{person}", sitting, zlib.crc32(person.encode()) % one_in == 0
            yield data / file, *about, -1, *found
            if source == "fs2k":  # its drawings are in register with their photos
                yield drawings[row["stem"]], *about, STYLES[row["style"]], *found
    found = _labelled("cufs", mixes) | _labelled("cufsf", mixes)
    for pair in training_pairs(data):
        source, name = pair.source.split("/")[0], f"{pair.source}/{pair.photo.path.stem}"
        for marked, style in ((pair.photo, -1), (pair.sketch, STYLES[source])):
            points, five = found[marked.path.relative_to(data).as_posix()]
            if np.abs(points[:2] - marked.eyes).max() < _EYES_AGREE * np.ptp(marked.eyes[:, 0]):
                points[:2] = marked.eyes  # the published eyes, unless they are clearly off
            yield marked.path, source, name, name, pair.validation, style, points, five


def _cut_canvases(data):
    listed = list(_listed(data))
    FOLDER.mkdir(parents=True, exist_ok=True)
    canvases = open_memmap(FOLDER / "canvases.npy", "w+", np.uint8, (len(listed), CANVAS, CANVAS))
    rows = np.zeros(len(listed), _FIELDS)
    for n, (path, *about, style, points, five) in enumerate(track(listed, "Cutting", len(listed))):
        grey = to_grey(read_image(path))
        to_canvas = Transform.fit(five, arcface.FIVE_POINTS + MARGIN)
        canvases[n] = to_canvas.warp(grey, (CANVAS, CANVAS))
        corners = to_canvas(corners_of(grey.shape[::-1]))
        file, photo = path.relative_to(data).as_posix(), n - (style >= 0)
        rows[n] = file, *about, style, photo, to_canvas(points), to_canvas.matrix, corners
    canvases.flush()
    np.save(FOLDER / "rows.npy", rows)
