"""Finding searches and cases by name, operator, date and number."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from sqlite3 import Connection

from facesketch.errors import SettingsError
from facesketch.gallery import findings, log
from facesketch.gallery.dates import periods
from facesketch.gallery.details import clean_text, normalise
from facesketch.gallery.vault import QUERY_RECORDS

Day = date | str | None
# Each stroke was once a search of its own. This holds for those that a later one has superseded.
SUPERSEDED = (
    "(version > 0 AND details_are_later AND EXISTS (SELECT 1 FROM searches later "
    "WHERE later.sketch = s.sketch AND later.version = s.version + 1 AND later.details_are_later "
    "AND later.case_number IS s.case_number))"
)


@dataclass(frozen=True)
class LogEntry:
    """A search or a sitting, without its candidates.

    edits: the versions that a sitting added. `after_showing` covers those too.
    """

    number: int
    time: str
    operator: str
    case: str
    case_number: int | None
    sketch: int
    version: int
    names: list[str]
    filters: list[str]
    hidden: list[str]
    searched: int
    shown: str | None
    sitting: bool
    edits: int
    after_showing: bool


@dataclass(frozen=True)
class CaseSummary:
    """`opened` and `latest` are the times of its first and last searches."""

    number: int
    name: str
    opened: str
    latest: str
    operators: list[str]
    sketches: int
    searches: int
    shortlisted: int


@dataclass(frozen=True)
class Criteria:
    """What to look for. Days are those of the computer's time zone, and both ends count.

    text: words of a case's name, an operator's or a query's file name; or a number.
    """

    text: str = ""
    operator: str = ""
    since: Day = None
    until: Day = None

    @property
    def number(self) -> int | None:
        digits = self.text.strip().removeprefix("#")
        return int(digits) if digits.isdecimal() and len(digits) < 19 else None

    def times(self) -> tuple[str, str]:
        """The first and the last moment, as the log writes them."""
        return _moment(self.since, last=False) or "", _moment(self.until, last=True) or "~"


def _moment(day: Day, *, last: bool) -> str | None:
    if not day:
        return None
    if len(spans := periods(str(day).strip())) != 1:
        raise SettingsError(f"a date is written as YYYY-MM-DD, YYYY-MM or YYYY, not {day!r}")
    # Some systems cannot tell the time zone of a day long ago or far ahead, and no search has one.
    within = min(max(spans[0][last], date(2000, 1, 1)), date(2999, 1, 1))
    local = datetime.combine(within, time.max if last else time.min)
    return local.astimezone(UTC).isoformat(timespec="seconds")


def _has(words: str, *texts: str) -> bool:
    text = normalise(" ".join(texts))
    return all(word in text for word in normalise(clean_text(words)).split())


def _names(db: Connection, search: int) -> list[str]:
    records = (QUERY_RECORDS.record(db, query) for query in log.queries_of(db, search))
    return [record.get("name", "") for record in records]


def searches(
    db: Connection, criteria: Criteria, case: int | None, every_edit: bool
) -> Iterator[int]:
    """The newest first. A search that has the very number asked for comes before all others."""
    rows = db.execute(
        "SELECT number, operator, case_name FROM searches s WHERE time BETWEEN ?1 AND ?2 "
        f"AND (?3 IS NULL OR case_number = ?3) AND (number = ?4 OR ?5 OR NOT {SUPERSEDED}) "
        "ORDER BY number = ?4 DESC, number DESC",
        (*criteria.times(), case, criteria.number or 0, every_edit),
    )
    for number, operator, name in rows.fetchall():
        # The file names are looked at last, since they cost a query each.
        if _has(criteria.operator, operator) and (
            number == criteria.number
            or _has(criteria.text, name, operator)
            or _has(criteria.text, name, operator, *_names(db, number))
        ):
            yield number


def entry(db: Connection, search: int) -> LogEntry:
    result = log.read(db, search, top=0)
    edits, flagged = db.execute(
        "SELECT count(*), max(after_showing) FROM versions WHERE sketch = ? AND sitting = ?",
        (result.sketch, search),
    ).fetchone()
    same = "number time operator case case_number sketch version filters hidden searched shown"
    return LogEntry(
        **{name: getattr(result, name) for name in same.split()},
        names=[query.name for query in result.queries],
        sitting=result.sitting,
        edits=edits,
        after_showing=result.after_showing or bool(flagged),
    )


def cases(db: Connection, criteria: Criteria) -> Iterator[int]:
    """Those with a search or a review that fits, the most recently searched first."""
    rows = db.execute(
        "SELECT c.number, c.name, json_group_array(DISTINCT work.operator) FROM cases c JOIN ("
        "  SELECT case_number, number AS search, time, operator FROM searches UNION ALL"
        "  SELECT case_number, search, f.time, f.operator FROM findings f"
        "  JOIN searches s ON s.number = search) work ON work.case_number = c.number "
        "WHERE work.time BETWEEN ? AND ? GROUP BY c.number "
        "ORDER BY c.number = ? DESC, max(work.search) DESC",
        (*criteria.times(), criteria.number or 0),
    )
    for number, name, operators in rows.fetchall():
        named = number == criteria.number or _has(criteria.text, name, operators)
        if named and _has(criteria.operator, operators):
            yield number


def summary(db: Connection, case: int) -> CaseSummary:
    rows = db.execute(
        "SELECT number, time, operator, sketch FROM searches s "
        f"WHERE case_number = ? AND NOT {SUPERSEDED} ORDER BY number",
        [case],
    )
    numbers, times, operators, drawn = zip(*rows, strict=True)
    (name,) = db.execute("SELECT name FROM cases WHERE number = ?", [case]).fetchone()
    listed = {one.person for one in findings.listings(findings.of_case(db, numbers[0]))}
    counts = len(set(drawn)), len(numbers), len(listed)
    return CaseSummary(case, name, times[0], times[-1], list(dict.fromkeys(operators)), *counts)
