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
    """A person as the search showed them, but for whatever has been erased since.

    `source` and `photo` are None once the photo is erased, and `id` too once the person is.
    chance: how often the best of the unrelated faces would score as high, in a search of as many.
    shortlisted: they are now on the shortlist of the search's case, or else of its sketch.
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
    """A file that was searched with. `kind` is "sketch" or "photo", or None once it is erased."""

    name: str
    sha256: str
    kind: str | None


@dataclass(frozen=True)
class FilterCount:
    """How many people a filter ruled out, and how many it let through with no readable value."""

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
    """How often the matcher's trials missed the right person, among a gallery of `photos`.

    missed: pairs of a list's length, and the share of the trials in which it lacked them.
    """

    photos: int
    missed: list[tuple[int, float]]

    @classmethod
    def from_json(cls, text: str) -> "MissRates":
        stored = json.loads(text)
        return cls(stored["photos"], [(length, share) for length, share in stored["missed"]])


@dataclass(frozen=True)
class Ranking:
    """A search before it is logged. `scored` holds (photo, score, chance), the best first."""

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
    """One logged search. Iterate or index it for the candidates.

    searched: the photos that passed the filters.
    extrapolated: the ways in which this search lies beyond where `chance` was measured.
    sketch, version: what was searched. A sketch has the number of its first search.
    edit_of: the sketch again, if the version is not its original.
    sitting: it stands for a sitting with a witness, and holds the last ranking that was shown.
    after_showing: the sketch was edited after candidates had been shown.
    filtered: what each filter did, counted over everybody in the gallery.
    details_are_later: it was logged in format 1, which did not keep the details that it showed.
    hit_rate: how often a list this long, among as many photos, held the right person's photo from
        another day when the matcher was calibrated; None where that was not measured.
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
        return bool(self.candidates) and self.candidates[0].chance < STANDS_OUT

    @property
    def miss_caution(self) -> str:
        if self.hit_rate is None or self.hit_rate == 1 or not self.candidates:
            return ""
        return (
            f"In our trials, a list this long among as many photos missed the right person "
            f"{1 - self.hit_rate:.0%} of the time."
        )

    @property
    def cautions(self) -> list[str]:
        """What a reader of this result must be told."""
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
        if self.details_are_later and any(one.details for one in self.candidates):
            lines.append(
                "The details are from when the gallery was upgraded, not from when it was searched."
            )
        return [*lines, *map(str, self.filtered), NOTICE]

    def to_json(self) -> dict[str, Any]:
        """Without the candidates, until they have been shown."""
        said = {"stands_out": self.stands_out, "cautions": self.cautions, "notice": NOTICE}
        withheld: dict[str, Any] = {"candidates": None, "stands_out": None, "cautions": []}
        return {**asdict(self), **said, **({} if self.shown else withheld)}


def format_chance(chance: float) -> str:
    if chance < 0.001:
        return "under 0.1%"
    return "over 99%" if chance > 0.99 else f"{chance:.1%}" if chance < 0.1 else f"{chance:.0%}"
