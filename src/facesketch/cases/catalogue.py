"""Finding searches and cases by name, operator, date and number."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby
from sqlite3 import Connection

from facesketch.errors import SettingsError
from facesketch.gallery import findings, log
from facesketch.gallery.dates import periods
from facesketch.gallery.details import clean_text, normalise
from facesketch.gallery.vault import QUERY_RECORDS, decoded

type Day = date | str | None
# Format 1 logged each stroke as a search. This condition on a search `s` holds for each stroke but
# the last of a run.
SUPERSEDED = (
    "(version > 0 AND details_are_later AND EXISTS (SELECT 1 FROM searches later "
    "WHERE later.sketch = s.sketch AND later.version = s.version + 1 AND later.details_are_later "
    "AND later.case_number IS s.case_number))"
)


@dataclass(frozen=True)
class LogEntry:
    """A search or a sitting, without its candidates. Most fields are as in `SearchResult`.

    names: the names of its query files.
    edits: how many versions a sitting added.
    after_showing: whether its version, or any that it added, was made after candidates were shown.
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
    """One case in a list of cases.

    opened, latest: the times of its first and its last search, in ISO 8601 and UTC.
    operators: everybody who has searched in it.
    sketches, searches, shortlisted: how many sketches, searches and shortlisted people it has.
    """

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
    """What to look for in the log. `Cases.find` explains each field."""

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
    """The first or `last` second of a day, month or year in the computer's time zone, in UTC."""
    if not day:
        return None
    if len(spans := periods(str(day).strip())) != 1:
        raise SettingsError(f"a date is written as YYYY-MM-DD, YYYY-MM or YYYY, not {day!r}")
    # Some systems cannot tell the time zone of a day long ago or far ahead, and no search has one.
    within = min(max(spans[0][last], date(2000, 1, 1)), date(2999, 1, 1))
    local = datetime.combine(within, time.max if last else time.min)
    return local.astimezone(UTC).isoformat(timespec="seconds")


def _word_test(wanted: str) -> Callable[..., bool]:
    """A function that tells whether some texts hold all the `wanted` words between them."""
    words = normalise(clean_text(wanted)).split()

    def has_words(*texts: str) -> bool:
        text = normalise(" ".join(texts))
        return all(word in text for word in words)

    return has_words


def searches(
    db: Connection, criteria: Criteria, case: int | None, every_edit: bool
) -> Generator[int]:
    """The numbers of the searches that fit, the newest first. The log is read only as needed.

    A search that has the very number asked for comes before all others.
    """
    select = (
        f"SELECT s.number, s.operator, case_name, content FROM {log.WITH_VERSION} "
        "JOIN queries q ON q.search = v.source "
        f"LEFT JOIN {QUERY_RECORDS.table} ON owner = q.number "
        "WHERE s.time BETWEEN ?1 AND ?2 AND (?3 IS NULL OR case_number = ?3) AND {} "
        "ORDER BY s.number DESC"
    )
    has_text, has_operator = _word_test(criteria.text), _word_test(criteria.operator)
    others = "s.number != ?4" + ("" if every_edit else f" AND NOT {SUPERSEDED}")
    arguments = *criteria.times(), case, criteria.number or 0
    for condition in ("s.number = ?4", others):
        with closing(db.execute(select.format(condition), arguments)) as rows:
            for (number, operator, case_name), files in groupby(rows, lambda row: row[:3]):
                names = (decoded(record).get("name", "") for *_, record in files)
                if has_operator(operator) and (
                    number == arguments[3] or has_text(case_name, operator, *names)
                ):
                    yield number


def entry(db: Connection, search: int) -> LogEntry:
    result = log.read_header(db, search)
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


def cases(db: Connection, criteria: Criteria) -> Generator[int]:
    """The numbers of the cases with a search or a review that fits, the latest searched first."""
    rows = db.execute(
        "SELECT c.number, c.name, json_group_array(DISTINCT work.operator) FROM cases c JOIN ("
        "  SELECT case_number, number AS search, time, operator FROM searches UNION ALL"
        "  SELECT case_number, search, f.time, f.operator FROM findings f"
        "  JOIN searches s ON s.number = search) work ON work.case_number = c.number "
        "WHERE work.time BETWEEN ? AND ? GROUP BY c.number "
        "ORDER BY c.number = ? DESC, max(work.search) DESC",
        (*criteria.times(), criteria.number or 0),
    )
    has_text, has_operator = _word_test(criteria.text), _word_test(criteria.operator)
    for number, name, operators in rows.fetchall():
        if has_operator(operators) and (has_text(name, operators) or number == criteria.number):
            yield number


def summary(db: Connection, case: int) -> CaseSummary:
    rows = db.execute(
        "SELECT number, time, operator, sketch FROM searches s "
        f"WHERE case_number = ? AND NOT {SUPERSEDED} ORDER BY number",
        [case],
    )
    numbers, times, operators, sketches = zip(*rows, strict=True)
    (name,) = db.execute("SELECT name FROM cases WHERE number = ?", [case]).fetchone()
    listed = findings.shortlisted_people(db, numbers[0])
    counts = len(set(sketches)), len(numbers), len(listed)
    return CaseSummary(case, name, times[0], times[-1], list(dict.fromkeys(operators)), *counts)
