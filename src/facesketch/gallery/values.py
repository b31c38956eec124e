"""Reading a detail's value for its meaning: codes for colours and the like, and quantities.

A reader returns everything that the text could mean, and nothing if it is not understood. The codes
are those of the FBI's National Crime Information Center (NCIC).
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from facesketch.gallery import dates
from facesketch.gallery.details import words

CM_PER_INCH = 2.54
KG_PER_UNIT = {"kg": 1.0, "lb": 0.45359237}
# A number outside these limits is a placeholder, such as 0 or 999, or a slip.
_HEIGHTS_CM = 120, 245
_WEIGHTS = {"kg": (25, 300), "lb": (50, 660), "": (25, 660)}
_AGES = 1, 110
_PLACEHOLDER_YEARS_END = 1901  # systems that demand a birth date get 1900-01-01, or a day near it
_NUMBER = r"(\d{1,3}(?:[.,]\d{1,3})?)"


def _vocabulary(**meanings: str) -> dict[str, set[str]]:
    """Turn each meaning's other spellings into a mapping from every spelling to its meanings."""
    found: dict[str, set[str]] = {}
    for meaning, spellings in meanings.items():
        for spelling in (meaning, *spellings.split()):
            found.setdefault(spelling, set()).add(meaning)
    return found


_COLOURS = {"black": "blk", "blue": "blu", "brown": "bro brn", "grey": "gray gry", "pink": "pnk"}
VOCABULARIES = {
    "sex": _vocabulary(male="m man", female="f w woman"),
    "eyes": _vocabulary(**_COLOURS, green="grn", hazel="haz hzl", maroon="mar"),
    "hair": _vocabulary(
        **_COLOURS | {"brown": "bro brn brunette auburn", "grey": "gray gry silver"},
        blond="bln bld blonde strawberry",
        red="auburn ginger strawberry",
        sandy="sdy",
        white="whi wht silver",
        green="grn gre",
        orange="ong",
        purple="ple",
        bald="bal bld",
    ),
    # NCIC has no code for Hispanic, and agencies that follow it mostly enter W.
    "race": _vocabulary(
        white="w caucasian h hispanic latino latina",
        hispanic="h latino latina",
        black="b african",
        asian="a pacific islander",
        indigenous="i native alaskan",
    ),
}
_SHADES = {"light", "lt", "dark", "dk", "medium", "med", "pale", "partially", "and", "or"}
# NCIC's abbreviations in a description of scars, marks and tattoos, as in TAT L ARM.
MARK_WORDS = {
    **dict.fromkeys(["tattoo", "tattoos", "tats"], "tat"),
    **dict.fromkeys(["scar", "scars"], "sc"),
    **{"left": "l", "lf": "l", "ul": "l", "right": "r", "rf": "r", "ur": "r"},
    **{"hand": "hnd", "shoulder": "shld", "wrist": "wrs", "cheek": "chk", "finger": "fgr"},
}


def codes(kind: str, text: str) -> tuple[set[str], bool]:
    """The meanings of the words in `text`, and whether every word was understood."""
    vocabulary = VOCABULARIES[kind]
    # Split, N/A and W/O would read as codes.
    tokens = [] if re.fullmatch(r"n/a|w/o", text, re.IGNORECASE) else words(text)
    found = [vocabulary.get(word, set()) for word in tokens if word not in _SHADES]
    return set().union(*found), bool(found) and all(found)


@dataclass(frozen=True)
class Span:
    """The numbers from `low` up to but not including `high`. Only weights have a `unit`."""

    low: float
    high: float
    unit: str = ""

    def overlaps(self, other: Span) -> bool:
        scale = KG_PER_UNIT[other.unit] / KG_PER_UNIT[self.unit] if self.unit and other.unit else 1
        if bool(self.unit) != bool(other.unit):
            bare, known = (other, self) if self.unit else (self, other)
            return any(known.overlaps(Span(bare.low, bare.high, unit)) for unit in KG_PER_UNIT)
        return self.low < other.high * scale and other.low * scale < self.high


type Reader = Callable[[str], list[Span]]


def _float(text: str) -> float:
    return float(text.replace(",", "."))


def _rounded(value: float, step: float = 1, unit: str = "") -> Span:
    """What a measurement could have been before it was rounded to `step`."""
    return Span(value - step / 2, value + step / 2, unit)


def heights(text: str) -> list[Span]:
    """Heights in centimetres, from 175, 1.75 m, 1m75, 5'09", 5 ft 9, 5-09, 509 or 69 inches."""
    text = re.sub(r"[\"\u201d\u2033]|''|\u2032\u2032|\u2019\u2019", " in", text).strip()
    text = re.sub(r"['\u2019\u2032]|feet|foot", " ft", text)
    inches, metric = [], []
    in_feet = rf"([3-8])\s*(?:ft\.?|-|\s)[\s-]*{_NUMBER}?\s*(?:in\w*\.?)?"
    if match := re.fullmatch(in_feet, text) or re.fullmatch(r"([4-7])(0\d|1[01])", text):
        if (rest := _float(match[2] or "0")) < 12:
            inches.append(12 * int(match[1]) + rest)
    elif match := re.fullmatch(r"([12])\s*m\s*(\d\d)", text):
        metric.append(100.0 * int(match[1]) + int(match[2]))
    elif match := re.fullmatch(rf"{_NUMBER}\s*(cms?|m|met\w+|centimet\w+|in\w*\.?|ft\.?)?", text):
        value, unit = _float(match[1]), (match[2] or "")[:1]
        if unit in ("", "c", "m"):
            metric += [value, 100 * value]
        if unit in ("", "i"):
            inches.append(value)
        if unit in ("", "f") and value < 9:
            # 5.6 may be feet and tenths, or feet and inches. A spreadsheet shortens 5.10 to 5.1.
            feet, _, part = match[1].replace(",", ".").partition(".")
            parts = [int(part or 0), *[10] * (part == "1")]
            inches += [12 * value, *(12 * int(feet) + part for part in parts if part < 12)]
    spans = [_rounded(height) for height in metric]
    spans += [Span((height - 0.5) * CM_PER_INCH, (height + 0.5) * CM_PER_INCH) for height in inches]
    return [span for span in spans if span.overlaps(Span(*_HEIGHTS_CM))]


def weights(text: str, usual_unit: str = "") -> list[Span]:
    """Weights from 80 kg, 176 lbs or 12 st 8. A bare number is in `usual_unit`, if there is one."""
    if match := re.fullmatch(r"(\d\d?)\s*st(?:one)?\s*(\d\d?)?\s*(?:lbs?)?", text):
        text = f"{14 * int(match[1]) + int(match[2] or 0)} lb"
    if not (match := re.fullmatch(rf"{_NUMBER}\s*(kgs?|kilo\w*|lbs?|pounds?|#)?\.?", text)):
        return []
    unit = usual_unit if not match[2] else "kg" if match[2].startswith("k") else "lb"
    lightest, heaviest = _WEIGHTS[unit]
    value = _float(match[1])
    return [_rounded(value, unit=unit)] if lightest <= value <= heaviest else []


def days(text: str) -> list[Span]:
    """Dates, as spans of day numbers from `date.toordinal`."""
    return [Span(first.toordinal(), last.toordinal() + 1) for first, last in dates.periods(text)]


def _birth_periods(text: str) -> list[tuple[date, date]]:
    found = [period for period in dates.periods(text) if period[0].year > _PLACEHOLDER_YEARS_END]
    # The first of January is what is entered when only the year is known.
    return [(a, date(a.year, 12, 31) if (a.month, a.day) == (1, 1) else b) for a, b in found]


def birth_days(text: str) -> list[Span]:
    return [Span(first.toordinal(), last.toordinal() + 1) for first, last in _birth_periods(text)]


def ages_from_birth(text: str, today: date) -> list[Span]:
    ages = ((dates.age_on(today, b), dates.age_on(today, a)) for a, b in _birth_periods(text))
    return [Span(least, most + 1) for least, most in ages if most >= 0 and least <= _AGES[1]]


def whole_years(text: str) -> list[Span]:
    match = re.fullmatch(r"(\d{1,3})(?:[.,]\d+)?\s*(?:y|yrs?|years?)?", text)
    return [Span(int(match[1]), int(match[1]) + 1)] if match else []


def recorded_ages(text: str, today: date) -> list[Span]:
    """Today's age, from an age alone or from "25 in 2015", which `filtered_values` writes."""
    age, _, year = text.partition(" in ")
    since, uncertainty = (today.year - int(year), 1) if re.fullmatch(r"\d{4}", year) else (0, 0)
    found = [span for span in whole_years(age) if _AGES[0] <= span.low <= _AGES[1]]
    return [Span(span.low + since - uncertainty, span.high + since + uncertainty) for span in found]


def numbers(text: str) -> list[Span]:
    """Plain numbers. 1,234 has two readings, since its comma may mark decimals or thousands."""
    found = []
    if re.fullmatch(r"[-+]?\d{1,15}([.,]\d{1,15})?", text):
        found.append(_float(text))
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3}){1,4}(\.\d{1,15})?", text):
        found.append(float(text.replace(",", "")))
    return [_rounded(value, max(abs(value) * 1e-15, 1e-9)) for value in found]


def split_range(text: str, read: Reader) -> tuple[list[Span], list[Span]] | None:
    """The two ends of 170..180, 170-180 or 170 to 180. An end that is left open has no spans."""
    for match in re.finditer(r"\.\.|\bto\b|[-–]", text):
        low, high = text[: match.start()].strip(), text[match.end() :].strip()
        # A unit after the range is for both ends, as in 70-80 kg.
        unit = re.search(r"[a-z]*$", high)
        lows = (unit and low[-1:].isdigit() and read(f"{low} {unit[0]}".strip())) or read(low)
        highs, may_be_open = read(high), match[0] == ".."
        if (lows and highs) or (may_be_open and ((lows and not high) or (highs and not low))):
            return lows, highs
    return None


def spans_of(text: str, read: Reader) -> list[Span]:
    """What a value, or a range of values, could be."""
    if whole := read(text):
        return whole
    if not (ends := split_range(text, read)):
        return []
    lows, highs = ends
    low = min((span.low for span in lows), default=-float("inf"))
    high = max((span.high for span in highs), default=float("inf"))
    return [Span(low, high, (highs or lows)[0].unit)] if low < high else []
