"""What a search returns."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from facesketch.recognition.matcher import Matcher

NOTICE = (
    "These are leads, not identifications, and absence from this list excludes nobody. "
    "Our figures come from sketches drawn while looking at the photo; "
    "sketches from a witness's memory do far worse."
)
NOBODY_STANDS_OUT = "Nobody stands out: unrelated faces often score as high as the first here."
AFTER_SHOWING = "This sketch was edited after candidates had been shown."
STANDS_OUT = 0.05  # the chance below which a candidate stands out


@dataclass(frozen=True)
class Candidate:
    """One person in a search's result, as they were when it was run.

    rank: their place in the list, from 1.
    id: their ID, or None once they have been removed.
    source, photo: the path and the number of their best photo, or None once it has been removed.
    score: the cosine between that photo's vector and the query's.
    chance: how often the best of the unrelated faces would score as high in a search of as many
        photos, from 0 to 1.
    shortlisted: whether they are now on the shortlist of the search's case.
    """

    rank: int
    id: str | None
    source: str | None
    score: float
    chance: float
    details: dict[str, str]
    photo: int | None
    shortlisted: bool


@dataclass(frozen=True)
class Query:
    """A file that was searched with.

    sha256: the hash of the file's bytes, in hexadecimal.
    kind: "sketch" or "photo", or None once it has been removed.
    """

    name: str
    sha256: str
    kind: str | None


@dataclass(frozen=True)
class FilterCount:
    """What one filter did, counted over everybody in the gallery.

    excluded: how many people it ruled out.
    unread: how many it let through because their value is missing or could not be read.
    """

    filter: str
    excluded: int
    unread: int

    def __str__(self) -> str:
        people = "person" if self.excluded == 1 else "people"
        return (
            f"The filter {self.filter} excluded {self.excluded:,} {people}, and let "
            f"{self.unread:,} through whose value is missing or could not be read."
        )


@dataclass(frozen=True)
class MissRates:
    """How often the matcher missed the right person in its trials.

    photos: the size of the gallery in those trials.
    missed: pairs of a list's length, and the share of trials in which such a list lacked them.
    """

    photos: int
    missed: list[tuple[int, float]]

    @classmethod
    def from_json(cls, text: str) -> MissRates:
        stored = json.loads(text)
        return cls(stored["photos"], [(length, share) for length, share in stored["missed"]])


@dataclass(frozen=True)
class Ranking:
    """The outcome of a search, before it is logged.

    vectors: one for each query.
    scored: each candidate's photo number, score and chance, the best first.

    The other fields are as in `SearchResult`.
    """

    matcher: Matcher
    vectors: list[np.ndarray]
    top: int
    hidden: list[str]
    filtered: list[FilterCount]
    searched: int
    extrapolated: list[str]
    hit_rate: float | None
    miss_rates: MissRates | None
    scored: list[tuple[int, float, float]]


@dataclass(frozen=True)
class SearchResult:
    """One logged search. Iterate over it, or index it, for its candidates in order of rank.

    number: its number in the log.
    time, shown: when it was run, and when its candidates were first shown, in ISO 8601 and UTC.
        `shown` is None until then.
    case, case_number: the case that it is filed in, or blank and None.
    matcher, software: the matcher's description and identity, and the version of facesketch.
    filters, hidden, top: the filters, the regions left out and the length of list that were asked
        for.
    filtered: what each filter did.
    searched: how many photos passed the filters.
    extrapolated: each way in which this search differs from those that `chance` was measured on.
    sketch, version: what was searched with. A sketch has the number of its first search.
    edit_of: the sketch's number again if the version is an edit, and otherwise None.
    after_showing: whether that version was made after candidates had been shown.
    sitting: whether this is a sitting with a witness. If so, it holds the last ranking shown.
    details_are_later: whether the candidates' details date from the gallery's upgrade from format
        1, which did not keep those that a search showed.
    hit_rate: how often a list this long, among as many photos, held the right person's photo from
        another day in the matcher's trials. It is None where that was not measured.
    """

    number: int
    time: str
    operator: str
    case: str
    matcher: str
    filters: list[str]
    hidden: list[str]
    searched: int
    extrapolated: list[str]
    edit_of: int | None
    after_showing: bool
    shown: str | None
    queries: list[Query]
    candidates: list[Candidate]
    filtered: list[FilterCount]
    details_are_later: bool
    hit_rate: float | None
    miss_rates: MissRates | None
    case_number: int | None
    sketch: int
    version: int
    sitting: bool
    top: int
    software: str | None

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, place: int) -> Candidate:
        return self.candidates[place]

    @property
    def stands_out(self) -> bool:
        """Whether the first candidate's `chance` is under 5%."""
        return bool(self.candidates) and self.candidates[0].chance < STANDS_OUT

    @property
    def miss_caution(self) -> str:
        """A sentence on how often such a search misses the right person, or else blank."""
        if self.hit_rate is None or self.hit_rate == 1 or not self.candidates:
            return ""
        return (
            f"In our trials, a list this long among as many photos missed the right person "
            f"{1 - self.hit_rate:.0%} of the time."
        )

    @property
    def cautions(self) -> list[str]:
        """The sentences that must be shown with the candidates."""
        lines = []
        if not self.candidates:
            lines.append("Nobody passed the filters." if self.filters else "The gallery is empty.")
        elif not self.stands_out:
            lines.append(NOBODY_STANDS_OUT)
        if self.extrapolated and self.candidates:
            lines.append(f"The chances are extrapolated: {'; '.join(self.extrapolated)}.")
        if self.miss_caution:
            lines.append(self.miss_caution)
        if self.after_showing:
            lines.append(AFTER_SHOWING)
        if self.details_are_later and any(candidate.details for candidate in self.candidates):
            lines.append(
                "The details are from when the gallery was upgraded, not from when it was searched."
            )
        return [*lines, *map(str, self.filtered), NOTICE]

    def to_json(self) -> dict[str, Any]:
        """The search as `search --json` prints it. Candidates that nobody has seen are left out."""
        summary = {"stands_out": self.stands_out, "cautions": self.cautions, "notice": NOTICE}
        withheld: dict[str, Any] = {"candidates": None, "stands_out": None, "cautions": []}
        return {**asdict(self), **summary, **({} if self.shown else withheld)}


def format_chance(chance: float) -> str:
    if chance < 0.001:
        return "under 0.1%"
    return "over 99%" if chance > 0.99 else f"{chance:.1%}" if chance < 0.1 else f"{chance:.0%}"
