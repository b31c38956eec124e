"""One search: from the queries' faces to a ranking, and from there into the log."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection
from typing import Any

import numpy as np

from facesketch.errors import SettingsError
from facesketch.faces.face import Choice, Face, FaceLike, page_of
from facesketch.faces.frame import EYES
from facesketch.files import printable
from facesketch.gallery import lineage, log, matchers
from facesketch.gallery.database import Database
from facesketch.gallery.filters import Filter, Where, parse_filters
from facesketch.gallery.lookup import Lookup
from facesketch.gallery.removal import store_query_vector
from facesketch.gallery.results import MissRates, Ranking
from facesketch.gallery.vault import salted_hash
from facesketch.inputs.images import Encoded, encode_image
from facesketch.inputs.listing import fetch
from facesketch.recognition.calibration import Calibration
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.regions import REGIONS, hidden_mask
from facesketch.recognition.subspace import unit

MOST_CANDIDATES = 10_000
IN_FRAME = "frame:"  # before a box that is in the frame's pixels, and not in the query's
_LIST_LENGTHS = (1, 10, 50)  # for which the miss rates are kept, beside the search's own


@dataclass(frozen=True)
class SearchOptions:
    """The settings of a search, apart from its query. `Gallery.search` explains each."""

    top: int
    filters: tuple[Filter, ...]
    hide: list[str]

    @classmethod
    def of(cls, top: int, where: Where | None, hide: str | Sequence[str]) -> SearchOptions:
        if not 1 <= top <= MOST_CANDIDATES:
            raise SettingsError(f"top must be from 1 to {MOST_CANDIDATES}, not {top}")
        return cls(top, parse_filters(where), [hide] if isinstance(hide, str) else list(hide))


@dataclass(frozen=True)
class Probe:
    """A face to search with.

    drawn: whether it is a sketch.
    eyes: 2×2, the eyes in the pixels of the query's file, to which a box to leave out refers.
    """

    face: Face
    drawn: bool
    eyes: np.ndarray

    @cached_property
    def logged(self) -> log.LoggedQuery:
        face = self.face
        original = face.file.content if face.file else encode_image(face.image)
        framed = encode_image(face.as_sketch() if self.drawn else face.as_photo())
        placed = {"eyes": face.eyes.tolist(), "page": page_of(face)}
        origin = lineage.Origin.of(face, original)
        return log.LoggedQuery(
            printable(face.name), origin, framed, original, not self.drawn, placed
        )


def probes_of(
    query: FaceLike | Sequence[FaceLike], choice: Choice, kind: str | None
) -> list[Probe]:
    """Read a query or a list of them, and find the one face in each."""
    sources: list[Any] = list(query) if isinstance(query, list | tuple) else [query]
    if not sources or kind not in (None, "sketch", "photo"):
        raise SettingsError("a search needs a query, whose kind is sketch or photo")
    files = [fetch(item) if isinstance(item, str | os.PathLike) else item for item in sources]
    # A file's bytes are logged as they came, since they may carry the label of a saved sketch.
    files = [Encoded("image", file) if isinstance(file, bytes) else file for file in files]
    faces = map(choice.for_images(len(files)).only, files)
    probes = [
        Probe(face, kind == "sketch" if kind else face.is_sketch, face.eyes) for face in faces
    ]
    for probe in probes:
        _ = probe.logged  # encoded now, so that no other writer has to wait for it
    return probes


def hidden_pixels(hide: Sequence[str], eyes: np.ndarray) -> np.ndarray | None:
    """A 250×200 mask of the regions `hide`, or None. `eyes` are in the query file's pixels."""
    in_file = [
        region for region in hide if region not in REGIONS and not region.startswith(IN_FRAME)
    ]
    in_frame = [region.removeprefix(IN_FRAME) for region in hide if region not in in_file]
    masks = [
        hidden_mask(regions, Face(np.empty((0, 0)), own))
        for regions, own in ((in_file, eyes), (in_frame, EYES))
        if regions
    ]
    return np.logical_or.reduce(np.array(masks)) if masks else None


def rank(
    database: Database,
    lookup: Lookup,
    matcher: Matcher,
    probes: Sequence[Probe],
    options: SearchOptions,
) -> Ranking:
    """Embed the queries, look up their mean vector, and give each score its chance."""
    drawn = [probe.drawn for probe in probes]
    vectors = [matcher.embed(p.face, p.drawn, hidden_pixels(options.hide, p.eyes)) for p in probes]
    query = unit(np.mean(list(map(matcher.as_query, vectors, drawn, strict=True)), axis=0))
    lookup.ensure_index()
    with database.reading() as db:
        if db.execute("SELECT 1 FROM photos").fetchone():
            matchers.check_unchanged(db, matcher)
        found = lookup.find(db, query, options.top, options.filters)
    calibration = matcher.calibration_for(all(drawn))
    chances = calibration.chances(found.scores, found.sample, found.searched)
    extrapolated = {
        **calibration.limits(found.searched),
        "several queries were combined": len(probes) > 1,
        "a region was left out": bool(options.hide),
    }
    return Ranking(
        matcher=matcher,
        vectors=vectors,
        top=options.top,
        hidden=options.hide,
        filtered=found.filtered,
        searched=found.searched,
        extrapolated=[reason for reason, holds in extrapolated.items() if holds],
        hit_rate=None if options.hide else calibration.hit_rate(options.top, found.searched),
        miss_rates=_miss_rates(calibration, options.top, found.searched),
        scored=list(zip(*(a.tolist() for a in (found.photos, found.scores, chances)), strict=True)),
    )


def _miss_rates(calibration: Calibration, top: int, searched: int) -> MissRates | None:
    """The miss rates among as many photos as were searched, or the most that were measured."""
    photos = min(searched, calibration.faces + 1)
    lengths = [length for length in sorted({top, *_LIST_LENGTHS}) if length < photos]
    hits = [(length, calibration.hit_rate(length, photos)) for length in lengths]
    missed = [(length, 1 - hit) for length, hit in hits if hit is not None]
    return MissRates(photos, missed) if missed else None


def log_search(
    db: Connection,
    probes: Sequence[Probe],
    ranking: Ranking,
    case: str,
    operator: str,
    *,
    edit_of: int | None = None,
    afresh: bool = False,
) -> int:
    """Log a search whose queries came as files, and return its number.

    With `edit_of`, the files are the next version of that search's sketch. Otherwise they are a new
    sketch, unless the case has these very files already and `afresh` is false.
    """
    queries = [probe.logged for probe in probes]
    edited = None
    if edit_of is not None:
        earlier = log.read_header(db, edit_of)
        edited, case = earlier.sketch, case or earlier.case
    number = log.record(db, ranking, case, operator)
    if not (edited or afresh) and (same := log.find_same_queries(db, number, queries)):
        log.set_version(db, number, *same)
        return number
    sketch = edited or number
    log.set_version(db, number, sketch, lineage.latest_version(db, sketch) + 1)
    flags = [lineage.inherit(db, sketch, number, query.origin) for query in queries]
    for place, (logged, vector) in enumerate(zip(queries, ranking.vectors, strict=True)):
        query = log.add_query(db, number, place, logged)
        # With a region left out it is not the whole face's vector; a removal makes that.
        if not ranking.hidden:
            store_query_vector(db, query, ranking.matcher, vector)
    lineage.add_version(
        db,
        sketch,
        source=number,
        action="file" if edited else "original",
        operator=operator,
        after_showing=any(flags) or (edited is not None and lineage.seen(db, sketch)),
        picture_hash=salted_hash(db, queries[0].origin.digests[0]) if len(queries) == 1 else None,
    )
    return number
