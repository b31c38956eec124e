"""Whether a synthetic photo helps dlib's embedding to find the sitter, and how long it takes."""

import logging

import numpy as np

import facesketch as fs
from benchmarks.likeness import FACE_IN_FRAME
from benchmarks.measuring import dlib_peer, shown, table, warm
from facesketch import assets
from facesketch.errors import NoFaceError
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.large_sets import fs2k
from facesketch.faces.face import Face
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.inputs.images import to_rgb
from facesketch.portrait.filters import resized


def sets_of(data):
    """Each set's name, its test photos and sketches in the frame, and whom each pair shows."""
    listed, sketches = fs2k(data)
    pairs = []
    for *files, person in zip(listed.files, sketches, listed.people, strict=True):
        try:
            photo, sketch = map(fs.align, files)
        except NoFaceError:
            continue
        pairs.append((photo.as_photo(), sketch, person))
    yield "FS2K", *zip(*pairs, strict=True)
    cufsf = data.pairs("cufsf", "test")
    yield "CUFSF", cufsf.photos, [*map(Face, cufsf.sketches)], range(len(cufsf))


def run(data, _):
    logging.getLogger("facesketch").setLevel(logging.ERROR)
    style, embed = fs.Style.builtin(), dlib_peer()[1]

    def vectors(images):
        framed = (resized(to_rgb(np.array(one)), (WIDTH, HEIGHT)) for one in images)
        return np.array([embed(one, FACE_IN_FRAME) for one in framed])

    rows = []
    for name, photos, sketches, people in sets_of(Data(data)):
        gallery, people = vectors(photos), np.array(people)
        found = []
        for queries in ((one.as_sketch() for one in sketches), map(style.photo, sketches)):
            nearest = np.linalg.norm(vectors(queries)[:, None] - gallery, axis=2).argmin(axis=1)
            found.append(100 * np.mean(people[nearest] == people))
        rows.append([name, len(people), *np.round(found, 1), f"{found[1] / found[0]:.2f}"])
    header = ["Set", "Sketches", "From the sketch", "From our photo", "Ratio"]
    table("The nearest photo shows the sitter, in %", header, rows)

    faces = [fs.align(file) for file in sorted(assets.STARTER_SKETCHES.glob("*.jpg"))]
    ways = {"grey": {}, "coloured": {"skin": 6, "hair": "brown"}, "200×250": {"size": 200}}
    times = [shown(warm(lambda f, s=one: style.photo(f, **s), faces)) for one in ways.values()]
    table("A warm photo of a face that is already found", ways, [times])
