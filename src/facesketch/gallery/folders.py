"""Reading IDs and views from the names of files and folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from facesketch.errors import Message, Remedy
from facesketch.gallery.details import is_unknown, words
from facesketch.gallery.people import FACE

_PROFILE = "profile"
_VIEWS = {
    **dict.fromkeys(["front", "frontal", "face", "faces", "fullface"], FACE),
    **dict.fromkeys(["profile", "profiles", "side", "left", "right", "lateral"], _PROFILE),
    **dict.fromkeys(["tattoo", "tattoos", "tat", "smt"], "tattoo"),
    **dict.fromkeys(["scar", "scars"], "scar"),
}
# In a table's column of views, single letters are the pose codes of ANSI/NIST-ITL.
_VIEWS_IN_TABLES = _VIEWS | {"f": FACE, "l": _PROFILE, "r": _PROFILE, "mark": "mark"}
_FILLER = re.compile(
    r"(photo|image|img|pic|picture|mugshot|mug|scan|original|view|camera|cam|dcim|jpe?g|png|new|old"
    r"|colou?r|raw|full)s?\d{0,2}|\d\d?"
)
_MONTH = (
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?"
)
_BATCH = re.compile(
    rf"(19|20)\d\d((0[1-9]|1[0-2])([0-3]\d)?)?|{_MONTH}"
    r"|(week|wk|batch|export|booking|arrest|session|visit|disc|disk|q)s?\d{0,2}"
)


def view_named(name: str, *, in_table: bool = False) -> str | None:
    """The view in a name such as `007_left`. With two, as in `left tattoo`, the rarer one wins."""
    views = _VIEWS_IN_TABLES if in_table else _VIEWS
    tokens = {views[word] for word in _letters_and_digits(name) if word in views}
    return next(
        (view for view in ("tattoo", "scar", "mark", _PROFILE, FACE) if view in tokens), None
    )


def view_of(path: PurePath) -> str | None:
    """The view that a file's name gives, or else the one that its folder's does."""
    in_folder = view_named(path.parent.name) if is_generic(path.parent.name) else None
    return view_named(path.stem) or in_folder


def _letters_and_digits(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", " ".join(words(name)))


def is_generic(folder: str) -> bool:
    """Whether a folder is named for a view or a kind of file, as `front` and `photos 2` are."""
    tokens = words(folder)
    fits = all(_FILLER.fullmatch(word) or word.rstrip("0123456789") in _VIEWS for word in tokens)
    return fits and not all(map(str.isdigit, tokens))


def is_batch(folder: str) -> bool:
    """Whether a folder is named for a time or a delivery, as `2019` and `week 12` are."""
    tokens = words(folder)
    return any(map(_BATCH.fullmatch, tokens)) and all(
        _BATCH.fullmatch(word) or _FILLER.fullmatch(word) for word in tokens
    )


def meaningful_folder(path: PurePath) -> PurePath:
    """The nearest folder above a file that is not generic, and so may be named for a person."""
    return next((parent for parent in path.parents if not is_generic(parent.name)), path.parent)


def stems_of(path: PurePath) -> list[tuple[PurePath, tuple[str, ...]]]:
    """A file's folder and name without the view: what `007_front` and `007_left` have in common.

    The second of the two also lacks what follows the view, such as the 2 of `007_tattoo_2`.
    """
    tokens, folder = _letters_and_digits(path.stem), meaningful_folder(path)
    first_view = next((place for place, word in enumerate(tokens) if word in _VIEWS), 0)
    whole = tuple(word for word in tokens if word not in _VIEWS)
    return [(folder, whole), (folder, tuple(tokens[:first_view]) or whole)]


def is_uninformative(folder: str) -> bool:
    """Whether a folder's name, such as `export` or `photos`, tells of no person, time or view."""
    plain_batch = folder.casefold().removesuffix("s") in ("export", "booking", "arrest")
    return plain_batch or (is_generic(folder) and not view_named(folder))


def ids_by_folder(paths: Sequence[PurePath]) -> tuple[dict[PurePath, str], dict[PurePath, str]]:
    """The ID that each file's folder gives it, and for each ambiguous file the reason."""
    namesakes: dict[str, set[PurePath]] = defaultdict(set)
    for path in paths:
        folder = meaningful_folder(path)
        namesakes[folder.name].add(folder)
    levels_by_name = {
        name: _levels_up_to_person(name, sorted(folders)) for name, folders in namesakes.items()
    }
    ids: dict[PurePath, str] = {}
    problems: dict[PurePath, str] = {}
    for path in paths:
        folder = meaningful_folder(path)
        if (levels_up := levels_by_name[folder.name]) is None:
            first, second, *_ = sorted(namesakes[folder.name])
            cause = f"{first} and {second} may or may not be one person"
            problems[path] = Message(cause, remedy=Remedy.NAME_PERSON)
        elif not is_unknown(name := (meaningful_folder(folder) if levels_up else folder).name):
            ids[path] = name
    return ids, problems


def _levels_up_to_person(name: str, folders: list[PurePath]) -> int | None:
    """Where the person's ID is, for several `folders` that have the same name.

    It is 0 if that name is the ID, 1 if their parents' names are, and None if that is unclear.
    """
    parents = [meaningful_folder(folder).name for folder in folders]
    if all(map(is_batch, parents)):
        return 0
    if is_batch(name) and (len(folders) > 1 or not name.isdigit()):
        return 1
    numbered = bool(re.search(r"\d{3}", name)) and not re.search(r"\d", "".join(parents))
    return 0 if len(folders) == 1 or numbered else None
