"""A removal from start to finish, with the search for what else may belong to the same person."""

import logging
from dataclasses import dataclass
from sqlite3 import Connection

import numpy as np

from facesketch.errors import FacesketchError, GalleryError
from facesketch.execution.progress import track
from facesketch.faces.face import Face
from facesketch.gallery import erasure, log, people
from facesketch.gallery.crops import as_stored, as_vector
from facesketch.gallery.database import Database
from facesketch.gallery.erasure import Receipt, Targets
from facesketch.gallery.history import Author
from facesketch.gallery.index import rows_of
from facesketch.gallery.lookup import Lookup
from facesketch.gallery.matchers import GalleryMatcher
from facesketch.gallery.planning import EnrolledPhoto, photos_where
from facesketch.gallery.vault import QUERY_FRAMES, QUERY_VECTORS
from facesketch.inputs.images import Encoded, read_image
from facesketch.recognition.matcher import Matcher

logger = logging.getLogger("facesketch")
SAME_FILE, SAME_FACE = "the same file", "a like face"
_MOST_PEOPLE = 20  # who may be listed for their likeness to one photo


@dataclass(frozen=True)
class Related:
    """A photo or a logged query that may show somebody who is being removed.

    why: "the same file" or "a like face".
    score: its highest score against one of the removed photos.
    photo, id: an enrolled photo's number, and the ID that it is under. They are None for a query.
    search: the number of the search that holds the query. It is None for a photo.
    """

    why: str
    score: float
    photo: int | None = None
    id: str | None = None
    search: int | None = None


@dataclass(frozen=True)
class Removal:
    """The result of `Gallery.remove`.

    receipt: proof of the removal, or None after a dry run.
    related: what else may belong to the same person, and is still in the gallery.
    counts: how many "people", "bookings", "photos" and "queries" were erased, or would be.
    """

    receipt: Receipt | None
    related: list[Related]
    counts: dict[str, int]


def store_query_vector(db: Connection, query: int, matcher: Matcher, vector: np.ndarray) -> None:
    """If a query is a photo, store its vector, prefixed with the identity of its matcher.

    A removal compares these with the removed person's photos.
    """
    if db.execute("SELECT 1 FROM queries WHERE number = ? AND is_photo", [query]).fetchone():
        QUERY_VECTORS.replace(db, query, matcher.identity.encode() + as_stored(vector))


def _query_vectors(db: Connection, matcher: Matcher) -> dict[int, np.ndarray | None]:
    """For each logged photo, its vector, or None if it has none of this matcher."""
    identity, found = matcher.identity.encode(), {}
    for (query,) in db.execute("SELECT number FROM queries WHERE is_photo").fetchall():
        content = QUERY_VECTORS.content(db, query) or b""
        found[query] = as_vector(content[len(identity) :]) if content.startswith(identity) else None
    return found


def describe_queries(database: Database, matcher: Matcher) -> None:
    """Give a vector to each logged photo that was searched with before the matcher changed."""
    with database.reading() as db:
        missing = [query for query, vector in _query_vectors(db, matcher).items() if vector is None]
    for query in track(missing, "Describing the log's photos", len(missing)) if missing else []:
        with database.reading() as db:
            framed = QUERY_FRAMES.content(db, query)
        try:
            vector = matcher.embed(Face(read_image(Encoded("a query", framed or b""))), drawn=False)
        except FacesketchError:
            continue  # it was erased meanwhile
        with database.writing() as db:
            store_query_vector(db, query, matcher, vector)


def find_related(
    db: Connection, lookup: Lookup, matcher: Matcher | None, targets: Targets
) -> list[Related]:
    """What else may belong to whoever is being removed, the most alike first.

    That is other copies of the same files, photos of a like face under other IDs, and logged
    queries of a like face. Without a `matcher`, only the copies are looked for.
    """
    numbers = targets.all_photos(db)
    going = {photo for number in numbers for photo in photos_where(db, "photos.number", number)}
    owners, files = {photo.person for photo in going}, {photo.file_mark for photo in going}
    copies = {copy for file in files for copy in photos_where(db, "file_mark", file)} - going
    related = [
        Related(SAME_FILE, 1.0, copy.photo, people.id_of(db, copy.person))
        for copy in sorted(copies, key=lambda copy: copy.photo)
    ]
    vectors = rows_of(db, np.array(numbers, np.int64)).vectors
    if not (matcher and len(vectors)):
        return related

    faces, least = np.array([matcher.as_query(v, False) for v in vectors]), matcher.same_face_score
    related += [
        Related(SAME_FACE, score, photo.photo, people.id_of(db, photo.person))
        for photo, score in _like_photos(db, lookup, faces, least)
        if photo.person not in owners and photo not in copies
    ]
    by_search: dict[int, Related] = {}
    for query, vector in _query_vectors(db, matcher).items():
        if vector is not None and (score := float((faces @ vector).max())) >= least:
            select = "SELECT search, file_mark FROM queries WHERE number = ?"
            search, file = db.execute(select, [query]).fetchone()
            if file not in files and query not in targets.queries:
                by_search.setdefault(search, Related(SAME_FACE, score, search=search))
    return sorted([*related, *by_search.values()], key=lambda item: -item.score)


def _like_photos(
    db: Connection, lookup: Lookup, faces: np.ndarray, least: float
) -> list[tuple[EnrolledPhoto, float]]:
    """The photos that score at least `least` against any of `faces`, which are N×D query vectors.

    A lookup gives only each person's best photo, and no held one, so those are scored here too.
    """
    found = (lookup.find(db, face, _MOST_PEOPLE, ()) for face in faces)
    alike = {photo for best in found for photo in best.photos[best.scores >= least].tolist()}
    owners = {people.owner_of(db, people.booking_of(db, photo)) for photo in alike}
    owners.update(people.with_held_bookings(db))
    photos = {photo.photo: photo for owner in owners for photo in photos_where(db, "person", owner)}
    rows = rows_of(db, np.array(list(photos), np.int64))
    scores = [float((faces @ vector).max()) for vector in rows.vectors]
    scored = zip(rows.photos.tolist(), scores, strict=True)
    return [(photos[photo], score) for photo, score in scored if score >= least]


def remove(
    database: Database,
    lookup: Lookup,
    matchers: GalleryMatcher,
    targets: Targets,
    author: Author,
    *,
    related_too: bool,
    dry_run: bool,
) -> Removal:
    """List what is related to the targets, and erase them. `Gallery.remove` has the details."""
    try:
        matcher = matchers.ready()
        describe_queries(database, matcher)
        lookup.ensure_index()
    except FacesketchError as error:
        # Damage must not stop a removal, which may be the way to be rid of it.
        logger.warning("No like faces could be looked for: %s", error)
        matcher = None
    with database.reading() as db:
        related = find_related(db, lookup, matcher, targets)
    with database.dry_run_writing() if dry_run else database.writing() as db:
        for item in related if related_too else []:
            targets.photos += [item.photo] if item.photo else []
            targets.queries += log.queries_and_edits(db, item.search) if item.search else []
        eraser = erasure.Eraser(db)
        receipt = eraser.run(targets, author)
    if dry_run:
        return Removal(None, related, dict(eraser.counts))
    try:
        erasure.finish(database)
    except (GalleryError, OSError) as error:
        raise GalleryError(
            f"removed, but not yet erased from disk ({error}); opening it again finishes that"
        ) from error
    return Removal(receipt, [] if related_too else related, dict(eraser.counts))
