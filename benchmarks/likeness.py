"""Whether a drawing is recognisably its sitter, by dlib's embedding, which we did not train."""

import dlib
import numpy as np

import facesketch as fs
from benchmarks.measuring import dlib_peer, table
from facesketch.evaluation import large_sets
from facesketch.evaluation.datasets import Data
from facesketch.evaluation.scores import ranks
from facesketch.faces.face import Choice
from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.inputs.images import to_rgb
from facesketch.portrait.looks import LOOKS

SITTERS = 300
FACE_IN_FRAME = dlib.rectangle(38, 88, 162, 212)


def sitters(data):
    """For LFW's test people who have two photos, the face in the middle of the first and second."""
    listed = large_sets.lfw(Data(data))
    firsts = [n for n in listed.firsts()[:-1] if listed.people[n + 1] == listed.people[n]]

    def middle(file):
        faces = Choice(face="all").faces(file)
        return min(faces, key=lambda face: np.abs(face.eyes.mean(axis=0) - 120).sum())

    return [[middle(listed.files[n + later]) for n in firsts[:SITTERS]] for later in (0, 1)]


def run(data, _):
    embed, style = dlib_peer()[1], fs.Style.builtin()
    drawn, others = sitters(data)

    def vectors(images):
        return np.array([embed(to_rgb(np.array(one)), FACE_IN_FRAME) for one in images])

    def in_frame(face, look):
        sheet = style.sheet(face, look=look)
        onto = sheet.panels[0].from_source.inverse.then(face.transform)
        return onto.warp(np.asarray(sheet.image), (WIDTH, HEIGHT), fill=255)

    own, other = (vectors(face.as_photo() for face in faces) for faces in (drawn, others))
    ways = {look: vectors(in_frame(face, look) for face in drawn) for look in LOOKS}
    rows = []
    for name, found in {**ways, "The photo itself": own}.items():
        first = ranks(-np.linalg.norm(found[:, None] - other, axis=2)) == 1
        rows.append(
            [name, f"{np.linalg.norm(found - own, axis=1).mean():.3f}", f"{first.mean():.0%}"]
        )
    header = ["Look", "Distance to the photo drawn", "Another photo ranked first"]
    table(f"Likeness of {len(drawn)} LFW test people", header, rows)
