"""Dates as tables hold them. A birth date is stored as 1990-02-01, or as a year alone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from facesketch.errors import Remedy, SettingsError, TableError

_TIME = re.compile(r"[ T]\d\d?:\d\d.*", re.IGNORECASE)
_YEAR = re.compile(r"(18|19|20)\d\d")
_NUMERIC = re.compile(r"(\d\d?)[./ -]+(\d\d?)[./ -]+(\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)|(\d{4})(\d\d)(\d\d)")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_EARLIEST_YEAR = 1800


def readings(text: str) -> list[date]:
    """The days that `text` could name. 01/02/1990 has two, of which the day-first one is first."""
    text, orders = _TIME.sub("", text).casefold(), []
    if match := _YEAR_FIRST.fullmatch(text):
        orders.append([int(part) for part in match.groups() if part])
    elif match := _NUMERIC.fullmatch(text):
        first, second, year = map(int, match.groups())
        orders += [[year, second, first], [year, first, second]]
    else:
        names, numbers = re.findall("[a-z]{3,}", text), re.findall(r"\d{1,4}", text)
        if len(names) == 1 and names[0][:3] in _MONTHS and len(numbers) == 2:
            day, year = sorted(map(int, numbers))
            orders.append([year, _MONTHS.index(names[0][:3]) + 1, day])
    days = []
    for order in orders:
        with suppress(ValueError):
            days.append(date(*order))
    return [day for day in dict.fromkeys(days) if day.year >= _EARLIEST_YEAR]


def periods(text: str) -> list[tuple[date, date]]:
    """The first and last day of each day, month or year that `text` could name."""
    if _YEAR.fullmatch(text):
        return [(date(int(text), 1, 1), date(int(text), 12, 31))]
    if re.fullmatch(r"\d{4}-\d\d", text):
        days = [day for number in (1, 28, 29, 30, 31) for day in readings(f"{text}-{number}")]
        return [(days[0], days[-1])] if days else []
    return [(day, day) for day in readings(text)]


def day_comes_first(values: Iterable[str], order: str | None, where: str) -> bool:
    """Whether 01/02/1990 is in February: as `order` says, or as other dates in the column prove."""
    if order is not None:
        if order not in ("dmy", "mdy"):
            raise SettingsError(f"dates must be dmy or mdy, not {order!r}")
        return order == "dmy"
    unclear = ""
    proofs: dict[bool, str] = {}  # an unambiguous date of each order, by "is its day first?"
    for value in values:
        if match := _NUMERIC.fullmatch(_TIME.sub("", value)):
            # An impossible date, such as 31/02/1990, has no reading, so it proves nothing.
            days = readings(value)
            if len(days) == 2:
                unclear = unclear or match[0]
            elif days and days[0].day != days[0].month and days[0] <= date.today():
                proofs.setdefault(days[0].day == int(match[1]), match[0])
    if unclear and len(proofs) != 1:
        cause = f"the birth date {unclear} could have its day or its month first"
        if proofs:
            cause = f"{proofs[True]} has its day first but {proofs[False]} its month, so {cause}"
        raise TableError(cause, where, Remedy.ORDER_OF_DATES)
    return True in proofs


def birth_date(text: str, day_first: bool) -> str:
    """A birth date in its stored form. Raises ValueError unless it is clearly a past date."""
    if _YEAR.fullmatch(text) and int(text) <= date.today().year:
        return text
    days = readings(text)
    if not days or (day := days[0 if day_first else -1]) > date.today():
        raise ValueError(text)
    return day.isoformat()


def age_on(today: date, born: date) -> int:
    return today.year - born.year - ((today.month, today.day) < (born.month, born.day))
