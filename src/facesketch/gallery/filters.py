"""Filters on people's details.

A filter rules somebody out only if their value is understood and differs. A missing or unreadable
value always gets through.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import partial
from math import inf
from typing import Any

from facesketch.errors import Remedy, SettingsError
from facesketch.gallery import values
from facesketch.gallery.details import (
    BIRTH,
    SEVERAL,
    clean_text,
    is_unknown,
    kind_of,
    words,
)
from facesketch.gallery.values import VOCABULARIES, Reader, Span
from facesketch.inputs.tables import column_name

type Where = Mapping[str, Any] | Iterable[str] | str
_FORM = re.compile(r"([^<>=!]+?)\s*(<=|>=|!=|=|<|>)\s*(\S.*)")
_ANYTHING = ("any", "all", "either", "*")
_EXAMPLES = {
    "height": "a height such as 175, 1.75 m, 5'09\" or 170..180",
    "weight": "a weight such as 80 kg, 176 lb or 70..80 kg",
    "age": "an age such as 30, or a range such as 25..35",
    BIRTH: "a year, a date as YYYY-MM-DD, or a range such as 1990..1999",
}


class Verdict(IntEnum):
    """What a filter makes of a value. Of a person's several values, the highest verdict counts."""

    NO_VALUE = 0
    DIFFERS = 1
    UNREAD = 2
    PASSES = 3


@dataclass(frozen=True)
class Filter:
    """`sex=female`, `age=25..35`, `height>=170`, `eyes=blue|grey` or `status!=deceased`."""

    name: str
    relation: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Filter:
        if not (match := _FORM.fullmatch(clean_text(text))):
            raise SettingsError(f"a filter looks like sex=female or age=25..35, not {text!r}")
        name, relation, value = column_name(match[1]), match[2], match[3]
        if name == "age":
            value = re.sub(r"(?<=\d)\s*[-–]\s*(?=\d)", "..", value)
        return cls(name, relation, value)

    def __str__(self) -> str:
        return f"{self.name}{self.relation}{self.value}"

    @property
    def kind(self) -> str:
        return kind_of(self.name)

    @property
    def alternatives(self) -> list[str]:
        return [_tidy(part) for part in self.value.split("|")]

    def columns_among(self, columns: Sequence[str]) -> list[str]:
        """Every column that holds this detail, since two tables may name it differently."""
        kinds = (BIRTH, "age") if self.kind == "age" else (self.kind,)
        if found := [column for column in columns if kind_of(column) in kinds]:
            return found
        cause = f"nobody in the gallery has the detail {kinds[0]!r}"
        if not columns:
            raise SettingsError(cause, remedy=Remedy.GIVE_TABLE)
        raise SettingsError(f"{cause}; it has {', '.join(columns)}")

    def judge(self, column: str, stored: Iterable[str], today: date) -> list[Verdict]:
        """The verdict on each of a column's values. A meaningless filter is a SettingsError."""
        stored = list(stored)
        test: _Test
        if self.kind in VOCABULARIES:
            test = _CodeTest(self, stored)
        elif self.kind in _EXAMPLES:
            test = _QuantityTest(self, *_readers(self, column, today))
        else:
            test = _TextTest(self)
        return [max(test(_tidy(part)) for part in value.split(SEVERAL)) for value in stored]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _verdict(passes: bool) -> Verdict:
    return Verdict.PASSES if passes else Verdict.DIFFERS


class _Test:
    def __call__(self, value: str) -> Verdict:
        raise NotImplementedError


class _CodeTest(_Test):
    """Tests a sex, race or colour by its meaning, so that `BLU` and `blue` agree.

    A word that is not in our vocabulary, such as `blau`, may be asked for if the column holds it.
    """

    def __init__(self, wanted: Filter, stored: list[str]) -> None:
        self.kind, self.negated = wanted.kind, wanted.relation == "!="
        self.meanings: set[str] = set()
        self.own_words: set[str] = set()
        in_use = {_tidy(part) for value in stored for part in value.split(SEVERAL)}
        for alternative in wanted.alternatives:
            meanings, understood = values.codes(self.kind, alternative)
            if wanted.relation in ("=", "!=") and understood:
                self.meanings |= meanings
            elif (
                wanted.relation in ("=", "!=")
                and alternative in in_use
                and not is_unknown(alternative)
            ):
                self.own_words.add(alternative)
            else:
                known = sorted(set().union(*VOCABULARIES[self.kind].values()))
                raise SettingsError(
                    f"the filter {wanted} is not understood; use = or != with {', '.join(known)}"
                )

    def __call__(self, value: str) -> Verdict:
        if value in self.own_words:
            return _verdict(not self.negated)
        meanings, understood = values.codes(self.kind, value)
        if meanings & self.meanings and not self.negated:
            return Verdict.PASSES
        # The gallery's own words can be compared with each other, but not with ours.
        if understood and (self.negated or not self.own_words):
            return _verdict(self.negated and not meanings <= self.meanings)
        if self.own_words and not (meanings or self.meanings or is_unknown(value)):
            return _verdict(self.negated)
        return Verdict.UNREAD


def _readers(wanted: Filter, column: str, today: date) -> tuple[Reader, Reader]:
    """How to read the filter's value, and how to read the column's."""
    if wanted.kind == "height":
        return values.heights, values.heights
    if wanted.kind == "weight":
        unit, wanted_unit = (
            "kg" if "kg" in name else "lb" if re.search("lb|pound", name) else ""
            for name in (column, wanted.name)
        )
        read_wanted = partial(values.weights, usual_unit=wanted_unit or unit)
        return read_wanted, partial(values.weights, usual_unit=unit)
    if wanted.kind == BIRTH:
        return values.days, values.birth_days
    ages = values.ages_from_birth if kind_of(column) == BIRTH else values.recorded_ages
    return values.whole_years, partial(ages, today=today)


def _wanted_spans(wanted: Filter, text: str, read: Reader) -> list[Span]:
    """The quantities that one of a filter's alternatives asks for, or none if it is not read."""
    if wanted.relation in ("=", "!="):
        return values.spans_of(text, read)
    return [
        {
            "<": Span(-inf, span.low, span.unit),
            "<=": Span(-inf, span.high, span.unit),
            ">": Span(span.high, inf, span.unit),
            ">=": Span(span.low, inf, span.unit),
        }[wanted.relation]
        for span in read(text)
    ]


class _QuantityTest(_Test):
    """Tests a height, weight, age, date or number, by whether two spans overlap."""

    def __init__(self, wanted: Filter, read_wanted: Reader, read_stored: Reader) -> None:
        self.read, self.negated = read_stored, wanted.relation == "!="
        found = [
            _wanted_spans(wanted, alternative, read_wanted) for alternative in wanted.alternatives
        ]
        if not all(found):
            example = _EXAMPLES.get(wanted.kind, "a number or a date")
            raise SettingsError(
                f"the filter {wanted} is not understood; give {example}, from low to high"
            )
        self.spans = [span for spans in found for span in spans]

    def __call__(self, value: str) -> Verdict:
        if not (own := values.spans_of(value, self.read)):
            return Verdict.UNREAD
        if self.negated:
            return _verdict(not all(any(_within(a, b) for b in self.spans) for a in own))
        return _verdict(any(a.overlaps(b) for a in own for b in self.spans))


def _within(inner: Span, outer: Span) -> bool:
    return inner.unit == outer.unit and outer.low <= inner.low and inner.high <= outer.high


class _TextTest(_Test):
    """Tests any other column: numbers and dates by their order, and text by its words."""

    def __init__(self, wanted: Filter) -> None:
        self.negated = wanted.relation == "!="
        self.synonyms = values.MARK_WORDS if wanted.kind == "smt" else {}
        self.quantities = [
            _QuantityTest(wanted, read, read)
            for read in (values.numbers, values.days)
            if all(_wanted_spans(wanted, alternative, read) for alternative in wanted.alternatives)
        ]
        self.ordered = wanted.relation not in ("=", "!=") or ".." in wanted.value
        self.phrases = [self._words(alternative) for alternative in wanted.alternatives]
        if (self.ordered and not self.quantities) or not all(self.phrases):
            raise SettingsError(
                f"the filter {wanted} is not understood; give words, a number, a date as "
                "YYYY-MM-DD, or a range from low to high such as 25..35"
            )

    def _words(self, text: str) -> set[str]:
        return {self.synonyms.get(word, word) for word in words(text)}

    def __call__(self, value: str) -> Verdict:
        own = self._words(value)
        if not self.ordered and own in self.phrases and not self.quantities:
            return _verdict(not self.negated)
        for test in self.quantities:
            if (verdict := test(value)) != Verdict.UNREAD:
                return verdict
        if not (self.ordered or self.negated) and any(phrase <= own for phrase in self.phrases):
            return Verdict.PASSES
        if self.ordered or is_unknown(value) or (self.quantities and not self.negated):
            return Verdict.UNREAD
        return _verdict(self.negated)


def parse_filters(where: Where | None) -> tuple[Filter, ...]:
    """Parse one text, several, or a mapping in which a tuple is a range and a list is a choice."""
    if isinstance(where, Mapping):
        where = [f"{name}={_as_text(value)}" for name, value in where.items() if value is not None]
    filters = map(Filter.parse, [where] if isinstance(where, str) else where or ())
    return tuple(
        wanted for wanted in filters if wanted.relation != "=" or not _takes_anybody(wanted)
    )


def _takes_anybody(wanted: Filter) -> bool:
    """Whether a filter such as `sex=any` asks for nothing."""
    typed = wanted.kind in VOCABULARIES or wanted.kind in _EXAMPLES
    return typed and wanted.value.casefold() in _ANYTHING


def _as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return "..".join("" if end is None else str(end) for end in value)
    return "|".join(map(str, value)) if isinstance(value, list | set) else str(value)
