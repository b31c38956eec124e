"""What a records clerk has to hand: photos of known people, tables, and a predictable matcher."""

import csv
import io
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from helpers import PHOTOS, bytes_under, framed
from PIL import Image

import facesketch as fs
from facesketch.inputs.images import to_rgb
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.subspace import unit

ANNA, BOB, CARA, DAN = 0, 1, 2, 3  # starter faces


def _thumbnail(image):
    return cv2.resize(image, (8, 10), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()


@cache
def _mean_thumbnail():
    return np.mean([_thumbnail(framed(photo)) for photo in PHOTOS], axis=0)


class Thumbnails(Matcher):
    """Scores two takes of one starter face near 1, and two different faces far lower."""

    description = "thumbnails"
    calibration = Calibration.fit(list(np.random.default_rng(0).normal(0, 0.3, (50, 50))))
    same_face_score = 0.97

    def embed(self, face, drawn, hidden=None):
        return unit(_thumbnail(to_rgb(face.as_photo())) - _mean_thumbnail())

    def calibration_for(self, drawn):
        return self.calibration

    def contradicts(self, vector, others):
        return bool((others @ vector).max() < 0.9)

    def pack(self):
        return b"thumbnails"


def open_gallery(folder):
    return fs.Gallery(folder, matcher=Thumbnails())


@cache
def take(face, number=0):
    """One of several files that show the same starter face, in the frame."""
    written = io.BytesIO()
    grain = np.random.default_rng(number).integers(-3, 4, (250, 200, 1))
    image = np.clip(framed(PHOTOS[face]) + grain, 0, 255).astype(np.uint8)
    Image.fromarray(image).save(written, "JPEG", quality=90)
    return written.getvalue()


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    return Path(path)


def export(folder, header, *rows):
    """A folder of photos with its table. A row is a file's name, its bytes, and its other cells."""
    text = io.StringIO()
    lines = csv.writer(text)
    lines.writerow(["file", *header.split(",")])
    for name, content, *cells in rows:
        put(folder / name, content)
        lines.writerow([name, *cells])
    return folder, put(folder.with_suffix(".csv"), text.getvalue().encode())


def enrol(gallery, folder, table=None, **settings):
    return gallery.enroll(folder, metadata=table, aligned=True, **settings)


def search(gallery, face, **settings):
    image = framed(PHOTOS[face])
    return gallery.search(image, aligned=True, **{"kind": "sketch", **settings})


def found(gallery, face, **settings):
    """The IDs under which a search finds this very face."""
    return sorted(one.id for one in search(gallery, face, **settings) if one.score > 0.97)


def ids(gallery, find=""):
    return [person.id for person in gallery.people(find)]


def traces_of(gallery, photo):
    """Some bytes of a photo's stored vector, and of its stored crop."""
    with closing(sqlite3.connect(gallery.folder / "gallery.sqlite")) as db:
        (vector,) = db.execute("SELECT vector FROM vectors WHERE photo = ?", [photo]).fetchone()
        (crop,) = db.execute("SELECT content FROM pictures WHERE owner = ?", [photo]).fetchone()
    return [vector[:32], crop[len(crop) // 2 :][:32]]


def left_in(folder, traces):
    stored = b"".join(bytes_under(folder).values())
    return [one for one in traces if (one.encode() if isinstance(one, str) else one) in stored]
