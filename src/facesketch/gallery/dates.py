"""Birth dates as tables hold them. They are stored as 1990-02-01, or as a year alone."""

import re
from collections.abc import Iterable
from datetime import date

from facesketch.errors import SettingsError, TableError

_TIME = re.compile(r"[ T]\d\d?:\d\d.*")
_NUMERIC = re.compile(r"(\d\d?)[./ -]+(\d\d?)[./ -]+(\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)|(\d{4})(\d\d)(\d\d)")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


def day_comes_first(values: Iterable[str], order: str | None, where: str) -> bool:
    """Whether 01/02/1990 is in February: as `order` says, or as other dates in the column prove."""
    if order is not None:
        if order not in ("dmy", "mdy"):
            raise SettingsError(f"dates must be dmy or mdy, not {order!r}")
        return order == "dmy"
    found = [m for value in values if (m := _NUMERIC.fullmatch(_TIME.sub("", value)))]
    day_first, month_first = (any(12 < int(m[place]) <= 31 for m in found) for place in (1, 2))
    unclear = [m[0] for m in found if int(m[1]) != int(m[2]) and max(int(m[1]), int(m[2])) <= 12]
    if unclear and day_first == month_first:
        raise TableError(
            f"{where}: the birth date {unclear[0]} could have its day or its month first; "
            "say which with --dates dmy or --dates mdy, or write it as YYYY-MM-DD"
        )
    return day_first


def birth_date(text: str, day_first: bool) -> str:
    """The stored form. Raises ValueError for anything that is not clearly a past date."""
    text = _TIME.sub("", text).casefold()
    if re.fullmatch(r"(18|19|20)\d\d", text):
        return text
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
    elif match := _NUMERIC.fullmatch(text):
        day, month, year = map(int, match.groups())
        if month > 12 or (not day_first and day <= 12):
            day, month = month, day
    else:
        (word,) = re.findall("[a-z]{3,}", text)
        month = _MONTHS.index(word[:3]) + 1
        day, year = sorted(map(int, re.findall(r"\d+", text)))
    if not (year >= 1800 and date(year, month, day) <= date.today()):
        raise ValueError(text)
    return date(year, month, day).isoformat()


def possible_ages(stored: str, today: date) -> list[int]:
    """One age, or two when only the year is known."""
    year = int(stored[:4])
    if len(stored) == 4:
        return [today.year - year - 1, today.year - year]
    return [today.year - year - (today.isoformat()[5:] < stored[5:])]
