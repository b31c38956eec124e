"""What is known of a person: the names of details, and how bookings and corrections combine."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from facesketch.errors import TableError
from facesketch.files import printable
from facesketch.gallery.dates import birth_date, day_comes_first
from facesketch.inputs.tables import column_name

type Details = dict[str, str]

BIRTH = "birth date"
SEVERAL = " | "  # between the values of one detail, where a person's bookings differ
_UNKNOWN = re.compile(
    r"|n ?a|null|nil|none|unk|unkn|unknown|tb[acd]|x{3,}|pending|missing|refused|blank|nan|no id"
    r"|unspecified|undetermined|not (known|stated|given|recorded|available|applicable|specified)"
)
_OTHER_NAMES = {
    **dict.fromkeys(["dob", "date of birth", "birthdate", "birthday", "born", "birth"], BIRTH),
    "gender": "sex",
}
# The columns whose values are read with their meaning, by their usual and their NCIC names.
_KINDS = {
    "sex": r"sex|gender",
    "race": r"race|rac",
    "eyes": r"eyes?( colou?r)?|eyecolou?r",
    "hair": r"hair( colou?r)?|haircolou?r|hai",
    "height": r"(height|hgt|ht)( (in )?(cm|m|in|inches|ft|ft in|feet))?",
    "weight": r"(weight|wgt|wt)( (in )?(kgs?|lbs?|pounds))?",
    "age": r"age( at (booking|arrest))?",
    "smt": r"smt|scars marks( and)? tattoos",
    BIRTH: r"birth( ?date|day)?|date of birth|d ?o ?b|born|yob|birth year|year of birth",
    "booking date": r"(booking|arrest) date|date of (booking|arrest)|doa|booked|arrested",
}
# Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th", "\u0131": "i"}
    | {"'": "", "\u2019": "", "\\": "/"}
)


def normalise(text: str) -> str:
    """Text for comparing, without differences of case, accents, width and apostrophes."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return text.casefold().translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", normalise(text))


def is_unknown(value: str) -> bool:
    """Whether a cell is blank, or holds only a placeholder such as "unknown" or "n/a"."""
    return bool(_UNKNOWN.fullmatch(" ".join(words(value))))


@lru_cache(1024)
def kind_of(column: str) -> str:
    """The kind of detail in a column, such as "hair" for both `hair colour` and `HAI`.

    For a column that has no special meaning, it is the column's own name.
    """
    name = " ".join(words(column))
    return next((kind for kind, names in _KINDS.items() if re.fullmatch(names, name)), column)


def detail_name(header: str, other_columns: Sequence[str] = ()) -> str:
    """The name under which a column is stored, such as "sex" for `gender`.

    A column keeps its own name if one of the `other_columns` has the usual one already.
    """
    name = column_name(header)
    usual = _OTHER_NAMES.get(name, name)
    return name if usual in other_columns else usual


def clean_text(text: object) -> str:
    """Text from a user, trimmed and made safe to store. None becomes blank."""
    return "" if text is None else printable(str(text)).replace("\0", "").strip()


def clean_details(details: Mapping[str, object]) -> Details:
    """Details that a user typed, in their stored form."""
    cleaned = {detail_name(clean_text(name)): clean_text(value) for name, value in details.items()}
    if "" in cleaned:
        raise TableError("every detail needs a name")
    if cleaned.get(BIRTH):
        values = cleaned[BIRTH].split(SEVERAL)
        try:
            day_first = day_comes_first(values, None, BIRTH)
            cleaned[BIRTH] = SEVERAL.join(birth_date(value, day_first) for value in values)
        except ValueError as error:
            raise TableError(f"{cleaned[BIRTH]!r} is not a past date; write YYYY-MM-DD") from error
    return cleaned


def combined(rows: Iterable[Mapping[str, str]], corrections: Mapping[str, str] = {}) -> Details:
    """Join several bookings' details, keeping each distinct value, and apply the corrections.

    A correction replaces every detail of its kind, and a blank one clears them.
    """
    corrected = set(map(kind_of, corrections))
    values: dict[str, dict[str, None]] = {}
    for row in rows:
        for name, value in row.items():
            if kind_of(name) not in corrected:
                values.setdefault(name, {}).update(dict.fromkeys(value.split(SEVERAL)))
    joined = {name: SEVERAL.join(own) for name, own in values.items()} | dict(corrections)
    return {name: value for name, value in sorted(joined.items()) if value}


def adds_nothing(row: Mapping[str, str], known: Mapping[str, str]) -> bool:
    return combined([known, row]) == combined([known])
