"""The errors that users can act on, and the messages that errors and reports carry.

An error is data. Its class is its kind, `input` is the file that caused it, and `remedy` is the
setting that would put it right. Each front end words a remedy in its own terms, so the text of a
cause never names a flag, a parameter or a button.
"""

from collections.abc import Callable
from enum import Enum
from typing import Any, Self


class Remedy(Enum):
    """A setting that would put an error right.

    setting: the name of the library's parameter.
    advice: a sentence with `{}` where the setting and its value go.
    values: the values to suggest. One in capitals is a placeholder.
    """

    GIVE_EYES = "eyes", "give the eye positions in pixels, as {}", "X1,Y1,X2,Y2"
    GIVE_EYES_AND_PAGE = "eyes", "give the eye positions and their page, as {}", "X1,Y1,X2,Y2,PAGE"
    ENROL_BY_EYES = "eyes", "{} enrols it as a face", "X1,Y1,X2,Y2"
    CHOOSE_FACE = "face", "choose one with {}", "N"
    CHOOSE_ANOTHER_FACE = "face", "pick another with {}", "N"
    GIVE_SKIN = "skin", "give the witness's step of the Monk scale, from 1 to 10, with {}", "N"
    GIVE_HAIR = "hair", "give the witness's colour with {}", "NAME"
    NOT_ALIGNED = "aligned", "leave out {}", True
    IS_A_PHOTO = "kind", "if it is a photo, enrol it with {}", "photo"
    GIVE_TABLE = "metadata", "enroll with {} first", "TABLE"
    ORDER_OF_DATES = "dates", "say which with {}, or write it as YYYY-MM-DD", "dmy", "mdy"
    SUBJECT_IS_ID = "person_column", "if it holds IDs, give {}", "subject"
    NAME_PERSON = (
        "person",
        "give the IDs in a table, or enrol the folders one at a time with {}",
        "ID",
    )
    READMIT = "readmit", "{} overrides that", True
    READMIT_ALONE = "readmit", "to undo that, enrol it alone with {}", True
    OVERWRITE = "overwrite", "choose another name, or give {} to replace it", True

    def __init__(self, setting: str, advice: str, *values: str | bool) -> None:
        self.setting, self.advice, self.values = setting, advice, values

    def format_advice(self, spell: Callable[[str, str | bool], str]) -> str:
        """The advice in full. `spell` writes the setting with one value, as a flag for example."""
        return self.advice.format(" or ".join(spell(self.setting, value) for value in self.values))


def _as_parameter(setting: str, value: str | bool) -> str:
    if isinstance(value, str) and value.isupper():
        return f"{setting}=[{value}]" if "," in value else f"{setting}={value}"
    return f"{setting}={value!r}"


class Message(str):
    """A string that says what is wrong with an input, or what is worth knowing about it.

    As text it names the library's parameters. It also keeps its `cause`, `input` and `remedy`, so
    that a front end can pass it to `format_message` to name its own flags or buttons instead.
    """

    cause: str
    input: str | None
    remedy: Remedy | None

    def __new__(cls, cause: str, input: object = None, remedy: Remedy | None = None) -> Self:
        """A `cause` that is itself a message passes on the input and the remedy that it has."""
        if isinstance(cause, Message):
            input, remedy = input or cause.input, remedy or cause.remedy
            cause = cause.cause
        name = None if input is None else str(input)
        advice = remedy.format_advice(_as_parameter) if remedy else ""
        message = super().__new__(cls, _sentence(name, cause, advice))
        message.cause, message.input, message.remedy = cause, name, remedy
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.cause, self.input, self.remedy)


def _sentence(input: str | None, cause: str, advice: str) -> str:
    return ("" if input is None else f"{input}: ") + cause + (f"; {advice}" if advice else "")


class FacesketchError(Exception):
    """The base class of every error that facesketch raises.

    input: the name of the file that caused it, or None.
    remedy: None, or the setting that would put it right, whose parameter is `remedy.setting`.
    """

    def __init__(self, cause: str, input: object = None, remedy: Remedy | None = None) -> None:
        self.message = Message(cause, input, remedy)
        self.input, self.remedy = self.message.input, self.message.remedy
        super().__init__(self.message)


class ImageError(FacesketchError):
    """An input is missing, damaged, too large, or not an image."""


class FaceError(FacesketchError):
    """It is not clear which face to work on, or where its eyes are."""


class NoFaceError(FaceError):
    """No face was found."""


class SeveralFacesError(FaceError):
    """There are several faces, and none was chosen."""


class PairingError(FacesketchError):
    """Photos and sketches could not be paired."""


class TableError(FacesketchError):
    """A table is unreadable or ambiguous."""


class OutputError(FacesketchError):
    """Writing an output would replace a file that the same input did not make."""


class UnexpectedError(FacesketchError):
    """One input of a batch failed in a way that nobody foresaw. The others are still done."""


class SettingsError(FacesketchError, ValueError):
    """A setting is unknown or out of range."""


class StyleError(FacesketchError):
    """A style or matcher file is damaged or too new, or cannot do what was asked."""


class GalleryError(FacesketchError):
    """A gallery is missing, damaged or too new, or cannot do what was asked."""


class NotFoundError(GalleryError):
    """The gallery has no such person, booking, photo, search, sketch or case."""


class DataError(FacesketchError):
    """A data set is missing or incomplete."""


class ClusterError(FacesketchError):
    """A cluster cannot be reached, or could not finish."""


def message_of(problem: object) -> Message:
    """Convert an error, or any text, to a `Message`."""
    if isinstance(problem, FacesketchError):
        return problem.message
    return Message(problem if isinstance(problem, str) else str(problem))


def format_message(problem: object, advise: Callable[[Remedy], str]) -> str:
    """An error or a message as one line, with the advice that `advise` gives for its remedy."""
    message = message_of(problem)
    return _sentence(message.input, message.cause, advise(message.remedy) if message.remedy else "")


def describe_unexpected(error: Exception) -> str:
    """Describe, in one line, an error that is not a `FacesketchError`."""
    if isinstance(error, MemoryError):
        return "there is not enough free memory"
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object[:100]!a} is not valid text; type it again, in UTF-8"
    return f"an unexpected {type(error).__name__} ({' '.join(str(error).split())})"
