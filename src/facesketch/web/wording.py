"""Errors and remarks in the page's terms, which are its controls and not flags or parameters."""

from facesketch.errors import Remedy, format_message, message_of
from facesketch.files import printable

ADVICE = {
    Remedy.GIVE_EYES: "place the eyes by hand",
    Remedy.GIVE_EYES_AND_PAGE: "choose the page, and place the eyes by hand",
    Remedy.ENROL_BY_EYES: "place the eyes to enrol it as a face",
    Remedy.CHOOSE_FACE: "pick one",
    Remedy.CHOOSE_ANOTHER_FACE: "pick another by its box",
    Remedy.GIVE_SKIN: "choose the skin tone that the witness gave",
    Remedy.GIVE_HAIR: "choose the hair colour that the witness gave",
    Remedy.NOT_ALIGNED: "let its face be found instead",
    Remedy.IS_A_PHOTO: "if it is a photo, tick “Take photos that look like sketches”",
    Remedy.GIVE_TABLE: "enrol with a table first",
    Remedy.ORDER_OF_DATES: "say which under “Dates”, or write it as YYYY-MM-DD",
    Remedy.SUBJECT_IS_ID: "if it holds IDs, type subject under “Person column”",
    Remedy.NAME_PERSON: "give the IDs in a table, or enrol each folder under “One ID for all”",
    Remedy.READMIT: "“Take people who were removed” overrides that",
    Remedy.READMIT_ALONE: "to undo that, enrol it alone with “Take people who were removed”",
    Remedy.OVERWRITE: "choose another name",
}


def page_message(problem: object) -> str:
    """An error, a message or any text as one line, with its remedy in the page's terms."""
    return printable(format_message(problem, ADVICE.__getitem__))


def explained(error: Exception) -> dict[str, str | None]:
    """An error's words, its kind, the input that caused it, and the setting that would mend it."""
    message = message_of(error)
    return {
        "detail": page_message(message),
        "error": type(error).__name__,
        "input": message.input and printable(message.input),
        "setting": message.remedy.setting if message.remedy else None,
    }
