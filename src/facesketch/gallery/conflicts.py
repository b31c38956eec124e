"""Whether a new booking's details could be those of the person whom it would join."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from facesketch.gallery import values
from facesketch.gallery.details import BIRTH, SEVERAL, is_unknown, kind_of, words

_NAME_COLUMNS = re.compile(r"((full|first|last|given|family|sur|fore) ?)?names?|nam")


def conflicts(row: Mapping[str, str], known: Sequence[Mapping[str, str]]) -> list[str]:
    """Which of name, sex and birth date in `row` disagree with every one of the `known` rows."""
    found = []
    for name, read in (("name", _name_words), ("sex", _sexes), (BIRTH, values.birth_days)):
        ours = [read(value) for value in _values(row, name)]
        theirs = [read(value) for details in known for value in _values(details, name)]
        pairs = [(a, b) for a in ours for b in theirs if a and b]
        if pairs and not any(_agree(a, b) for a, b in pairs):
            found.append(name)
    return found


def _values(details: Mapping[str, str], kind: str) -> list[str]:
    if kind != "name":
        return [v for k, all_ in details.items() if kind_of(k) == kind for v in all_.split(SEVERAL)]
    parts = [value for name, value in details.items() if _NAME_COLUMNS.fullmatch(name)]
    return parts[0].split(SEVERAL) if len(parts) == 1 else [" ".join(parts)]


def _name_words(name: str) -> set[str]:
    return set() if is_unknown(name) else {word for word in words(name) if len(word) > 1}


def _sexes(text: str) -> set[str]:
    meanings, understood = values.codes("sex", text)
    return meanings if understood else set()


def _agree(ours: Any, theirs: Any) -> bool:
    """Whether two sets of words, or two lists of date spans, could describe the same person.

    A name agrees with one that only adds to it, as a middle name does.
    """
    if isinstance(ours, set):
        return bool(ours <= theirs or theirs <= ours)
    return any(a.overlaps(b) for a in ours for b in theirs)
