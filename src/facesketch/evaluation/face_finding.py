"""The face finder: what it finds, what it invents, and whether it tells a sketch from a photo."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from facesketch.errors import FacesketchError
from facesketch.evaluation import conditions
from facesketch.evaluation.framing import eye_error, subject_of
from facesketch.evaluation.report import Report
from facesketch.evaluation.searcher import Embeddings
from facesketch.execution.executor import Executor
from facesketch.faces.face import Choice
from facesketch.inputs.images import Encoded
from facesketch.inputs.listing import fetch

# How far the worse eye may be from its true place, in eye distances.
_CLEAR_FACE_ERROR, _OBSTRUCTED_FACE_ERROR = 0.1, 0.25
_SCENE_FACES_IN_A_ROW = 8


def eye_errors(
    report: Report,
    published: Mapping[Path, np.ndarray],
    sides: Mapping[str, tuple[Sequence[Path], Embeddings]],
) -> None:
    """Add how near the found eyes are to the `published` ones, for each side's files."""
    about = "The worse eye's distance from the published point, as a share of the eye distance."
    table = report.table("landmarks", "Faces and eyes on cufsf, in percent", about)
    for row, (files, faces) in sides.items():
        errors = eye_error(faces.eyes, np.array([published[file] for file in files]))
        table.put(row, "found", 100 * faces.found.mean())
        table.put(row, "within 10%", 100 * np.mean(errors <= _CLEAR_FACE_ERROR))
        table.put(row, "median", 100 * np.nanmedian(errors))


def found_and_kind(
    report: Report, photos: Mapping[str, Embeddings], sketches: Mapping[str, Embeddings]
) -> None:
    about = "The wrong kind is a photo taken for a sketch, or a sketch for a photo."
    table = report.table("finding", "Faces found, in percent", about, digits=2)
    for drawn, sets in ((False, photos), (True, sketches)):
        for name, faces in sets.items():
            row = f"{'sketches' if drawn else 'photos'}: {name}"
            wrong = 100 * np.mean(faces.is_sketch[faces.found] != drawn)
            table.put_row(
                row,
                {"files": len(faces.found), "found": 100 * faces.found.mean(), "wrong kind": wrong},
            )


def _find_obstructed(file: Encoded) -> list[tuple[bool, bool]]:
    """For each obstruction: whether the face is found in its place, and whether upside down."""
    face, outcomes = subject_of(file), []
    for obstruct in conditions.OBSTRUCTIONS.values():
        image, true = obstruct(face)
        try:
            found = [one.eyes for one in Choice().faces(image)]
        except FacesketchError:
            found = []
        right = any(eye_error(one, true) < _OBSTRUCTED_FACE_ERROR for one in found)
        upside_down = any((one[1] - one[0]) @ (true[1] - true[0]) < 0 for one in found)
        outcomes.append((right, upside_down))
    return outcomes


def obstructed(report: Report, executor: Executor, files: Sequence[Path]) -> None:
    about = (
        f"{len(files)} LFW photos, changed. Right means with both eyes within "
        f"{_OBSTRUCTED_FACE_ERROR:.0%} of the eye distance."
    )
    table = report.table("obstructed", "Obstructed faces, in percent", about)
    results = executor.attempt(_find_obstructed, files, "Obstructing faces", fetch)
    shares = 100 * np.mean([one for _, one in results if not isinstance(one, FacesketchError)], 0)
    for row, (right, turned) in zip(conditions.OBSTRUCTIONS, shares, strict=True):
        table.put_row(row, {"right": right, "upside down": turned})


def scenes(report: Report, executor: Executor, files: Sequence[Path]) -> None:
    """Nothing says which scenes show people, so the faces are shown for a reader to judge."""
    results = executor.attempt(subject_of, files, "Searching scenes", fetch)
    faces = [face.as_photo() for _, face in results if not isinstance(face, FacesketchError)]
    about = "About a quarter of the scenes show people. Every face that was found is shown below."
    report.table("scenes", "Faces in scenes", about).put_row(
        "scenes", {"files": len(files), "with a face": len(faces)}
    )
    across = _SCENE_FACES_IN_A_ROW
    faces += [np.full_like(face, 255) for face in faces[:1]] * (-len(faces) % across)
    columns = {str(n + 1): faces[n::across] for n in range(across)}
    report.pictures("Faces in scenes", columns, count=len(faces) // across)
