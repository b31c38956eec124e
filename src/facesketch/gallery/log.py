"""The log of searches.

A candidate refers to the vault entries of its person, bookings and photo as they were at the time.
So later corrections leave a search as it was shown, and erasing those entries erases the candidate
too.

A search ranks one version of a sketch. The files behind that version are stored once, with the
first search that brought them. That search is called the version's source.
"""

import json
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib import metadata
from sqlite3 import Connection
from typing import Any

from facesketch.errors import NotFoundError
from facesketch.gallery import findings, lineage, people
from facesketch.gallery.details import clean_text, combined, kind_of, words
from facesketch.gallery.filters import Filter
from facesketch.gallery.findings import Lead
from facesketch.gallery.history import now
from facesketch.gallery.results import (
    Candidate,
    FilterCount,
    MissRates,
    Query,
    Ranking,
    SearchResult,
)
from facesketch.gallery.vault import (
    BOOKING_RECORDS,
    CANVASES,
    DELTAS,
    PERSON_RECORDS,
    PHOTO_RECORDS,
    QUERY_FILES,
    QUERY_FRAMES,
    QUERY_RECORDS,
    QUERY_VECTORS,
    SEARCH_FILTERS,
    decoded,
    salted_hash,
)

REMOVED = "(removed)"
WITH_VERSION = "searches s JOIN versions v ON v.sketch = s.sketch AND v.number = s.version"


@dataclass(frozen=True)
class LoggedQuery:
    """A query on its way into the log.

    framed: the aligned face, as PNG.
    original: the bytes of the file.
    placed: the "eyes" and the "page" at which the face was found.
    """

    name: str
    origin: lineage.Origin
    framed: bytes
    original: bytes
    is_photo: bool
    placed: dict[str, Any] = field(default_factory=dict)

    @property
    def record(self) -> dict[str, Any]:
        return {"name": self.name, "sha256": self.origin.digests[0].hex(), **self.placed}


@cache
def software_version() -> str:
    return metadata.version("facesketch")


def name_key(name: str) -> str:
    """The form in which names are compared, which ignores capitals and spacing."""
    return " ".join(clean_text(name).casefold().split())


def open_case(db: Connection, name: str) -> int | None:
    """The number of the case with this name, which is opened if need be. A blank name has none."""
    if not (key := name_key(name)):
        return None
    insert = "INSERT INTO cases (name, key) VALUES (?, ?)"
    row = db.execute("SELECT number FROM cases WHERE key = ?", [key]).fetchone()
    return row[0] if row else db.execute(insert, (clean_text(name), key)).lastrowid


def record(db: Connection, ranking: Ranking, case: str, operator: str) -> int:
    """Log a search, whose candidates are not yet shown. The caller must `set_version` next."""
    insert = (
        "INSERT INTO searches (time, operator, case_name, case_number, top, hidden) "
        "VALUES (?, ?, ?, ?, ?, ?)"
    )
    asked = clean_text(case), open_case(db, case), ranking.top, json.dumps(ranking.hidden)
    search = int(db.execute(insert, (now(), operator, *asked)).lastrowid or 0)
    set_ranking(db, search, ranking)
    return search


def set_version(db: Connection, search: int, sketch: int, version: int) -> None:
    update = "UPDATE searches SET sketch = ?, version = ? WHERE number = ?"
    db.execute(update, (sketch, version, search))


def set_ranking(db: Connection, search: int, ranking: Ranking) -> None:
    """Store a search's candidates and figures. A sitting does this at each showing."""
    db.execute(
        "UPDATE searches SET software = ?, matcher = ?, searched = ?, beyond = ?, hit_rate = ?, "
        "miss_rates = ? WHERE number = ?",
        (
            software_version(),
            f"{ranking.matcher.description} ({ranking.matcher.identity})",
            ranking.searched,
            json.dumps(ranking.extrapolated),
            ranking.hit_rate,
            json.dumps(asdict(ranking.miss_rates)) if ranking.miss_rates else None,
            search,
        ),
    )
    counts = [asdict(count) for count in ranking.filtered]
    if counts != SEARCH_FILTERS.record(db, search).get("counts", []):
        filters = [count["filter"] for count in counts]
        SEARCH_FILTERS.replace(db, search, {"filters": filters, "counts": counts})
    db.execute("DELETE FROM candidates WHERE search = ?", [search])
    rank = 0
    for photo, score, chance in ranking.scored:
        # Somebody may have been removed since the lookup.
        if person := findings.owner_of_photo(db, photo):
            rank += 1
            entries = PERSON_RECORDS.latest_entry(db, person), booking_entries(db, person)
            shown = *entries, photo, PHOTO_RECORDS.latest_entry(db, photo)
            add_candidate(db, (search, rank, *shown, score, chance))


def booking_entries(db: Connection, person: int) -> str:
    """The present entries of a person's bookings that are not held, as a JSON list."""
    bookings = people.bookings_of(db, person, held_too=False)
    return json.dumps([BOOKING_RECORDS.latest_entry(db, booking) for booking in bookings])


def add_candidate(db: Connection, row: Sequence[Any]) -> None:
    db.execute("INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def add_query(db: Connection, search: int, place: int, query: LoggedQuery | None) -> int:
    """Store a query file, and return its number. With None, it is stored as already erased."""
    about = (salted_hash(db, query.origin.digests[0]), query.is_photo) if query else (None, False)
    insert = "INSERT INTO queries VALUES (NULL, ?, ?, ?, ?)"
    number = int(db.execute(insert, (search, place, *about)).lastrowid or 0)
    if query:
        QUERY_RECORDS.add(db, number, query.record)
        QUERY_FRAMES.add(db, number, query.framed)
        # Some kinds of image file begin with a zero, which a vault's content must not.
        QUERY_FILES.add(db, number, b"F" + query.original)
    return number


def find_same_queries(
    db: Connection, search: int, queries: Sequence[LoggedQuery]
) -> tuple[int, int] | None:
    """The sketch and version that came as these very files in the case of `search`, if any did.

    Outside a case, only the same operator's sketches count.
    """
    sources = db.execute(
        "SELECT s.number, v.sketch, v.number FROM queries JOIN searches s ON s.number = search "
        "JOIN versions v ON v.source = s.number AND v.sitting IS NULL "
        "JOIN searches own ON own.number = ? AND own.case_number IS s.case_number "
        "WHERE file_mark = ? AND (own.case_number OR own.operator = s.operator) "
        "ORDER BY s.number DESC",
        (search, salted_hash(db, queries[0].origin.digests[0])),
    )
    wanted = [(query.record, query.is_photo) for query in queries]
    select = "SELECT number, is_photo FROM queries WHERE search = ? ORDER BY place"
    for source, sketch, version in sources.fetchall():
        own = db.execute(select, [source]).fetchall()
        if [(QUERY_RECORDS.record(db, number), is_photo) for number, is_photo in own] == wanted:
            return sketch, version
    return None


def query_file(db: Connection, query: int, original: bool) -> bytes | None:
    """The bytes of a query's `original` file, or else its aligned face. It is None once erased."""
    content = (QUERY_FILES if original else QUERY_FRAMES).content(db, query)
    return content[1:] if content and original else content


def stored_queries(db: Connection, source: int) -> list[int]:
    """The numbers of the query files that are stored with the search `source`."""
    select = "SELECT number FROM queries WHERE search = ? ORDER BY place"
    return [number for (number,) in db.execute(select, [source])]


def queries_of(db: Connection, search: int) -> list[int]:
    """The numbers of the query files behind the version that a search ranked.

    They may be stored with another search. Even a sitting that brought a file can move on to a
    later one.
    """
    select = f"SELECT v.source FROM {WITH_VERSION} WHERE s.number = ?"
    if not (row := db.execute(select, [search]).fetchone()):
        raise NotFoundError(f"the log has no search {search}")
    return stored_queries(db, row[0])


def queries_and_edits(db: Connection, search: int) -> list[int]:
    """The query files that a search has used, and those that came later as edits of them."""
    queries_of(db, search)  # refuses an unknown search
    sources = db.execute(
        "SELECT DISTINCT source FROM searches s JOIN versions v ON v.sketch = s.sketch "
        "WHERE s.number = ? AND source >= (SELECT min(source) FROM versions "
        "WHERE sketch = s.sketch AND (number = s.version OR s.number IN (source, sitting)))",
        [search],
    )
    return [query for (source,) in sources.fetchall() for query in stored_queries(db, source)]


def erase_query(db: Connection, query: int) -> bool:
    """Erase a query file and the edits made to it in sittings. Returns False if that was done."""
    for vault in (QUERY_RECORDS, QUERY_FRAMES, QUERY_FILES, QUERY_VECTORS, CANVASES, DELTAS):
        vault.erase(db, query)
    lineage.forget(db, query)
    blank = (
        "UPDATE queries SET file_mark = NULL, is_photo = 0 WHERE number = ? AND file_mark NOT NULL"
    )
    return bool(db.execute(blank, [query]).rowcount)


def _candidate(db: Connection, row: Sequence[Any], listed: set[int]) -> Candidate:
    rank, person_entry, bookings, photo, photo_entry, score, chance = row
    if not (person := PERSON_RECORDS.record_at(db, person_entry)):
        return Candidate(rank, None, None, score, chance, {}, None, False)
    rows = (
        BOOKING_RECORDS.record_at(db, entry).get("details", {}) for entry in json.loads(bookings)
    )
    details = combined(rows, person.get("corrections", {}))
    source = PHOTO_RECORDS.record_at(db, photo_entry).get("source")
    photo = None if source is None else photo
    shortlisted = bool(listed) and findings.owner_of_photo(db, photo) in listed
    return Candidate(rank, person["id"], source, score, chance, details, photo, shortlisted)


def describe_query(db: Connection, query: int) -> Query:
    record = QUERY_RECORDS.record(db, query)
    (is_photo,) = db.execute("SELECT is_photo FROM queries WHERE number = ?", [query]).fetchone()
    kind = "photo" if is_photo else "sketch"
    return Query(record.get("name", REMOVED), record.get("sha256", ""), kind if record else None)


def read(db: Connection, number: int) -> SearchResult:
    return read_many(db, [number])[0]


def read_many(db: Connection, numbers: Iterable[int]) -> list[SearchResult]:
    """Logged searches with their candidates. Each case's shortlist is worked out only once."""
    select = (
        "SELECT rank, person_entry, booking_entries, photo, photo_entry, score, chance "
        "FROM candidates WHERE search = ? ORDER BY rank"
    )
    shortlists: dict[Hashable, set[int]] = {}
    results = []
    for number in numbers:
        header = read_header(db, number)
        if (key := case_key(header)) not in shortlists:
            shortlists[key] = findings.shortlisted_people(db, number)
        rows = db.execute(select, [number]).fetchall()
        candidates = [_candidate(db, row, shortlists[key]) for row in rows]
        results.append(replace(header, candidates=candidates))
    return results


def case_key(search: SearchResult) -> Hashable:
    """A value that searches share if they share a shortlist."""
    return ("case", search.case_number) if search.case_number else ("sketch", search.sketch)


def read_header(db: Connection, number: int) -> SearchResult:
    """A logged search, with an empty list in place of its candidates."""
    queries = [describe_query(db, query) for query in queries_of(db, number)]
    cursor = db.execute(
        f"SELECT s.*, v.after_showing FROM {WITH_VERSION} WHERE s.number = ?", [number]
    )
    row = dict(zip((column[0] for column in cursor.description), cursor.fetchone(), strict=True))
    filters = SEARCH_FILTERS.record(db, number)
    as_stored = "number time operator matcher searched shown hit_rate case_number sketch version"
    return SearchResult(
        **{name: row[name] for name in [*as_stored.split(), "top", "software"]},
        case=row["case_name"],
        filters=filters.get("filters", []),
        hidden=json.loads(row["hidden"]),
        extrapolated=json.loads(row["beyond"]),
        edit_of=row["sketch"] if row["version"] else None,
        after_showing=bool(row["after_showing"]),
        queries=queries,
        candidates=[],
        filtered=[FilterCount(**count) for count in filters.get("counts", [])],
        details_are_later=bool(row["details_are_later"]),
        miss_rates=MissRates.from_json(row["miss_rates"]) if row["miss_rates"] else None,
        sitting=bool(row["sitting"]),
    )


def latest(db: Connection, before: int | None, limit: int) -> list[SearchResult]:
    select = "SELECT number FROM searches WHERE number < ? ORDER BY number DESC LIMIT ?"
    rows = db.execute(select, (2**62 if before is None else before, limit))
    return read_many(db, [number for (number,) in rows])


def leads(db: Connection, search: int) -> list[Lead]:
    """A search's candidates in order of rank, as a finding would refer to them."""
    rows = db.execute(
        "SELECT search, sketch, version, rank, score, chance, photo FROM candidates "
        "JOIN searches ON number = search WHERE search = ? ORDER BY rank",
        [search],
    )
    return [Lead(*row) for row in rows]


def mark_shown(db: Connection, search: int, operator: str, time: str | None = None) -> None:
    """Record that `operator` is being shown a search's present candidates, if that is new."""
    time, photos = time or now(), [lead.photo for lead in leads(db, search)]
    db.execute("UPDATE searches SET shown = ? WHERE number = ? AND shown IS NULL", (time, search))
    db.execute(
        "INSERT OR IGNORE INTO showings SELECT number, version, ?, ?, ? FROM searches "
        "WHERE number = ?",
        (operator, json.dumps(photos, separators=(",", ":")), time, search),
    )


def is_a_name(column: str) -> bool:
    """Whether a column holds people's names."""
    return bool(re.search(r"name|alias|aka", column))


def forget_filters(db: Connection, erased: set[tuple[str, str]]) -> None:
    """Redact the logged filters that ask for an `erased` detail, or for part of such a name."""
    whole = {frozenset(words(value)) for _, value in erased}
    names = [(kind_of(name), set(words(value))) for name, value in erased if is_a_name(name)]

    @cache
    def scrubbed(text: str) -> str:
        logged = Filter.parse(text)
        for asked_words in (frozenset(words(value)) for value in logged.alternatives):
            if asked_words in whole or any(
                kind == logged.kind and asked_words <= name for kind, name in names
            ):
                return f"{logged.name}{logged.relation}{REMOVED}"
        return text

    for search, content in db.execute(
        f"SELECT owner, content FROM {SEARCH_FILTERS.table}"
    ).fetchall():
        before = decoded(content)
        if before and (after := list(map(scrubbed, before["filters"]))) != before["filters"]:
            counts = [c | {"filter": f} for c, f in zip(before["counts"], after, strict=False)]
            SEARCH_FILTERS.replace(db, search, {"filters": after, "counts": counts})
