"""Backing a gallery up, and checking that it is sound."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from facesketch.errors import FacesketchError, GalleryError
from facesketch.execution.progress import track
from facesketch.gallery import changes, columns, index_file, people
from facesketch.gallery.arrays import OWNERS
from facesketch.gallery.crops import StoredPicture, as_vector
from facesketch.gallery.database import (
    FILE,
    Database,
    holds_gallery,
    make_gallery_folder,
    remove_leftovers,
    scratch_database,
)
from facesketch.gallery.index import UNIT_TOLERANCE
from facesketch.gallery.schema import state
from facesketch.gallery.vault import PERSON_IDS
from facesketch.inputs.images import Encoded, read_image
from facesketch.recognition.matcher import Matcher

_DESCRIBED_AGAIN = 20  # photos, spread evenly through the gallery
_LEAST_AGREEMENT = 0.9  # a cosine; the crop is compressed, and its landmarks are located afresh


def back_up(database: Database, folder: Path) -> None:
    """Copy the database as it is at one moment, while others go on reading and writing."""
    if holds_gallery(folder):
        raise GalleryError("there is a gallery here already; name a new folder", folder)
    make_gallery_folder(folder)
    remove_leftovers(folder)
    with scratch_database(folder) as (copy, path):
        with database.reading() as db:
            state(db, "revision")  # a read transaction begins with its first read
            db.backup(copy)
        copy.close()
        path.replace(folder / FILE)


def problems(db: Connection, folder: Path, matcher: Matcher) -> Iterator[str]:
    """Everything that is wrong with a gallery whose vectors should be `matcher`'s."""
    if (damage := [line for (line,) in db.execute("PRAGMA integrity_check")]) != ["ok"]:
        yield from (f"the database is damaged: {line}" for line in damage)
        return
    for table, *_ in db.execute("PRAGMA foreign_key_check"):
        yield f"a row of {table} refers to one that is missing"
    yield from _people_problems(db)
    yield from _photo_problems(db, matcher if matcher.identity == state(db, "matcher") else None)
    if (folder / index_file.FILE).exists() and not index_file.load(folder, db):
        yield "the index is damaged or out of date; reindex makes it again"


def _people_problems(db: Connection) -> Iterator[str]:
    owners = OWNERS.read(db, "photos")
    expected, uses = np.zeros_like(owners), Counter[str]()
    numbers = [number for (number,) in db.execute("SELECT number FROM people")]
    for number in track(numbers, "Checking the people", len(numbers)):
        person = people.describe(db, number)
        listed = PERSON_IDS.content(db, number) == person.id.encode()
        if not (listed and people.resolve(db, person.id) == number):
            yield f"person {number} cannot be found by their ID, {person.id!r}"
        if (values := columns.of_person(db, number)) != changes.filtered_values(person):
            yield f"filters do not see the details of {person.id}"
        uses.update(values.keys())
        expected[[photo.number for photo in person.photos]] = number
    if sorted(uses) != columns.names(db):
        yield "the list of details to filter on is wrong"
    for photo in np.flatnonzero(owners != expected):
        yield f"photo {photo} is searched under the wrong person"


def _photo_problems(db: Connection, matcher: Matcher | None) -> Iterator[str]:
    select = "SELECT number, kind FROM photos WHERE kind != ?"
    photos = db.execute(select, [people.REPLACED]).fetchall()
    every = max(len(photos) // _DESCRIBED_AGAIN, 1)
    for place, (photo, kind) in enumerate(track(photos, "Checking the photos", len(photos))):
        picture = StoredPicture.read(db, photo)
        try:
            read_image(Encoded(f"photo {photo}", picture.jpeg if picture else b""))
        except FacesketchError as error:
            yield str(error)
            continue
        if picture and kind == people.FACE:
            vector = as_vector(picture.vector or b"")
            if not abs(np.linalg.norm(vector) - 1) < UNIT_TOLERANCE:
                yield f"photo {photo} has no sound vector; reenroll makes them all again"
            elif matcher and place % every == 0:
                afresh = matcher.embed(picture.face(), drawn=False)
                if vector @ afresh < _LEAST_AGREEMENT:
                    yield f"the vector of photo {photo} is not its face's; reenroll makes it again"
