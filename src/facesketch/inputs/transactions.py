"""ANSI/NIST-ITL transactions, which are how booking systems export an arrest.

A transaction is a row of records. Type-1 is the header, Type-2 describes the person, and each
Type-10 holds one photo. The standard leaves the Type-2 fields to each domain; those read here are
the FBI's, from its Electronic Biometric Transmission Specification (EBTS).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import nistitl
import numpy as np
from PIL import Image

from facesketch.errors import ImageError
from facesketch.inputs.images import Encoded, encode_image
from facesketch.inputs.limits import MAX_RECORDS, MAX_TEXT_BYTES
from facesketch.inputs.text import decode_text

_MOST_YAW = 30  # degrees from full face; a head that is turned further is an angled view

_LENGTH_FIELD = re.compile(rb"(\d{1,2})\.0{0,8}1:(\d{1,10})[\x1d\x1c]")
# Some writers, NIST's among them, put a short text under the image's tag before the image itself.
_IMAGE_FIELD = re.compile(rb"(\x1d\d{1,2}\.0{0,6}999:)(?:[ -~]{0,64}\1)?")
_BINARY_TYPES = range(3, 9)  # these have no tags, and start with their length in four bytes
_END_OF_RECORD = 0x1C

# Field numbers, under the standards' own mnemonics: Type-1, then Type-2, then Type-10.
_CNT, _TCN, _DOM = 3, 9, 13
_FBI, _SID, _NAM, _DOB, _SEX, _HGT, _WGT, _DOA, _ASL = 14, 15, 18, 22, 24, 27, 29, 45, 47
_IMT, _HLL, _VLL, _CGA, _CSP, _POS, _POA, _SPA = 3, 6, 7, 11, 12, 20, 21, 25
_COLUMNS = {
    _NAM: "name",
    19: "aliases",
    _DOB: "birth date",
    _SEX: "sex",
    25: "race",
    _HGT: "height",
    _WGT: "weight",
    31: "eyes",
    32: "hair",
    26: "smt",
    _DOA: "arrest date",
    _ASL: "offence",
    9: "case number",
    _SID: "state id",
    _FBI: "fbi number",
}

type Fields = dict[int, list[list[str]]]  # by field number: the subfields, each a list of items


@dataclass(frozen=True)
class Attachment:
    kind: str  # profile, tattoo, scar, mark, or another of the standard's image types
    file: Encoded


@dataclass
class Transaction:
    """One booking. Each picture is named after the file and the record that holds it.

    person: the state identification number, or else the FBI number.
    booking: the transaction control number, which only the agency that gave it keeps unique.
    details: by column name. A field that repeats has its values joined by " | ".
    notes: what the user should be told was not read.
    """

    name: str
    person: str | None = None
    booking: str | None = None
    details: dict[str, str] = field(default_factory=dict)
    photos: list[Encoded] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_transaction(content: bytes) -> bool:
    """Whether a file's first bytes are those of a Type-1 record."""
    start = _LENGTH_FIELD.match(content)
    return start is not None and int(start[1]) == 1


def read_transaction(file: Encoded) -> Transaction:
    """The booking in a transaction. Fingerprints and other kinds of record are not read."""
    if not is_transaction(file.content):
        cause = "not an ANSI/NIST-ITL transaction in the traditional encoding (XML is not read)"
        raise ImageError(cause if file.content else "the file is empty", file.name)
    try:
        (_, _, header, _), *records = _records(file)
    except (ValueError, nistitl.NistException) as error:
        raise ImageError(f"damaged transaction ({error})", file.name) from error
    transaction = Transaction(file.name, booking=_first(header, _TCN) or None)
    _add_details(transaction, header, [fields for _, kind, fields, _ in records if kind == 2])
    pictures = [record for record in records if record[1] == 10]
    kinds = [_kind_of_picture(fields) for _, _, fields, _ in pictures]
    # An angled view is better to search than no face at all.
    wanted = "face" if "face" in kinds else "angled"
    for (number, _, fields, image), kind in zip(pictures, kinds, strict=True):
        name = f"{file.name}, record {number}"
        if not image:
            transaction.notes.append(f"{name}: it holds no image")
            continue
        bare = _first(fields, _CGA).upper() == "NONE"
        picture = Encoded(name, _from_bare_pixels(name, fields, image) if bare else image)
        if kind == wanted:
            transaction.photos.append(picture)
        else:
            transaction.attachments.append(Attachment(kind.replace("angled", "profile"), picture))
    return transaction


def _records(file: Encoded) -> Iterator[tuple[int, int, Fields, bytes]]:
    """The number, type, fields and image of each record of Type 1, 2 or 10.

    Records are cut out by their lengths, so that nothing in the others, such as a fingerprint's
    bytes, can be taken for a separator.
    """
    content, start, text_bytes = file.content, 0, 0
    kinds = [1]  # the header adds the types of the records that follow it
    for number, kind in enumerate(kinds, 1):
        end = _end_of_record(content, start, kind, number)
        if kind in (1, 2, 10):
            image = _IMAGE_FIELD.search(content, start, end)
            text_end = image.start() if image else end - 1
            if (text_bytes := text_bytes + text_end - start) > MAX_TEXT_BYTES:
                raise ImageError(f"over {MAX_TEXT_BYTES:,} bytes of text fields", file.name)
            fields = _fields(content[start:text_end])
            yield number, kind, fields, content[image.end() : end - 1] if image else b""
        if number == 1:
            if _CNT not in fields:
                raise ValueError("its header does not list its records")
            kinds += [int(listed[0]) for listed in fields[_CNT][1:]]
            if len(kinds) > MAX_RECORDS:
                raise ImageError(f"over {MAX_RECORDS:,} records; split the export", file.name)
        start = end
    if content[start:].strip(b"\0\r\n \x1a"):
        raise ValueError("more follows its last record; export one transaction to a file")


def _end_of_record(content: bytes, start: int, kind: int, number: int) -> int:
    if kind in _BINARY_TYPES:
        end = start + max(int.from_bytes(content[start : start + 4]), 4)
    elif (length := _LENGTH_FIELD.match(content, start)) and int(length[1]) == kind:
        end = start + int(length[2])
    else:
        raise ValueError(f"record {number} is missing, or is not the Type-{kind} that is listed")
    if end > len(content):
        raise ValueError(f"it is truncated in record {number}")
    if kind not in _BINARY_TYPES and (end == start or content[end - 1] != _END_OF_RECORD):
        raise ValueError(f"record {number} does not end where its length says")
    return end


def _fields(text: bytes) -> Fields:
    fields: Fields = {}
    subfields: list[list[str]] = []
    items: list[bytes] = []

    def end_subfield(only_item: bytes | None) -> None:
        subfields.append([_decoded(item) for item in items or [only_item or b""]])
        items.clear()

    def end_field(tag: str, only_item: bytes | None) -> None:
        if only_item is not None:
            end_subfield(only_item)
        fields[int(tag.rstrip(":").partition(".")[2])] = subfields.copy()
        subfields.clear()

    nistitl.parse_record(text, lambda: None, end_field, end_subfield, items.append)
    return fields


def _decoded(item: bytes) -> str:
    # Nearly every item is a few ASCII characters, which need no guess.
    text = item.decode() if item.isascii() else decode_text(item)
    if text is None:
        raise ValueError("a field is not UTF-8 or Windows-1252 text")
    return text.replace("\0", "").strip()


def _first(fields: Fields, number: int) -> str:
    return fields[number][0][0] if number in fields else ""


def _add_details(transaction: Transaction, header: Fields, people: list[Fields]) -> None:
    domain = _first(header, _DOM).upper()
    described = [fields for fields in people if max(fields, default=0) > 2]
    if not described:
        return
    fields = described[0]
    # Other domains use the same numbers for other things, and many files name no domain.
    looks_right = bool(
        re.fullmatch(r"\d{8}", _first(fields, _DOB))
        or re.fullmatch("[A-Za-z]", _first(fields, _SEX))
        or re.fullmatch(r"\D+,\D+", _first(fields, _NAM))
    )
    if not (re.search("NORAM|EBTS|EFTS|FBI", domain) or (looks_right and "INT" not in domain)):
        transaction.notes.append(
            f"{transaction.name}: its Type-2 record does not follow the FBI's EBTS, so no details "
            "were read; give them in a table"
        )
        return
    identifiers = {_SID: set[str](), _FBI: set[str]()}
    for record in described:
        for number, seen in identifiers.items():
            seen.update(subfield[0] for subfield in record.get(number, []) if subfield[0])
    if len({_first(record, _NAM) for record in described} - {""}) > 1 or len(identifiers[_FBI]) > 1:
        raise ImageError(
            "it describes several people, as the answer to a search does; "
            "export one booking to a file",
            transaction.name,
        )
    for number, column in _COLUMNS.items():
        values = (
            _in_plain_form(number, subfield[-1])
            for record in described
            for subfield in record.get(number, [])
        )
        if joined := " | ".join(dict.fromkeys(filter(None, values))):
            transaction.details[column] = joined
    known = (transaction.details.get(_COLUMNS[number], "") for number in (_SID, _FBI))
    firsts = (joined.partition(" | ")[0] for joined in known)
    # An ID has a digit other than 0. Anything else, such as NONE, would join strangers.
    transaction.person = next(
        (person_id for person_id in firsts if re.search("[1-9]", person_id)), None
    )


def _in_plain_form(number: int, value: str) -> str:
    """A value as a table would hold it. The codes for "unknown" become blank."""
    if not value.strip("0") or value.upper() == "XXX":
        return ""
    if number in (_DOB, _DOA) and (date := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", value)):
        return date[1] if "00" in (date[2], date[3]) else "-".join(date.groups())
    if number == _HGT and re.fullmatch(r"[1-8](0\d|1[01])", value):
        return f"{value[0]}'{value[1:]}\""
    if number == _HGT and re.fullmatch(r"N\d\d", value):
        feet, inches = divmod(int(value[1:]), 12)
        return f"{feet}'{inches:02}\""
    if number == _WGT and re.fullmatch(r"\d{1,3}", value):
        return f"{int(value)} lb"
    if number == _SEX and value.upper() == "X":
        return ""
    return value


def _kind_of_picture(fields: Fields) -> str:
    """The image type in lower case, but "profile" or "angled" for a face that is turned away."""
    kind, pose = _first(fields, _IMT).lower() or "other", _first(fields, _POS).upper()
    # The pose is F for full face, L or R for a profile, and A or D where an angle is given.
    if kind != "face" or pose not in ("L", "R", "A", "D"):
        return kind
    if pose in ("L", "R"):
        return "profile"
    yaw = _first(fields, _POA if pose == "A" else _SPA)
    slight = re.fullmatch(r"[-+]?\d{1,3}", yaw) and abs(int(yaw)) <= _MOST_YAW
    return "face" if slight else "angled"


def _from_bare_pixels(name: str, fields: Fields, pixels: bytes) -> bytes:
    """An uncompressed image, as PNG."""
    sides = _first(fields, _VLL), _first(fields, _HLL)
    height, width = (int(side) if re.fullmatch(r"\d{1,5}", side) else 0 for side in sides)
    values = np.frombuffer(pixels, np.uint8)
    if len(values) == height * width:
        return encode_image(values.reshape(height, width))
    if len(values) != height * width * 3:
        raise ImageError(f"its pixels do not fill the {width}×{height} that it states", name)
    # The standard stores whole planes, one colour after another, but many systems store each
    # pixel's three colours together. Read the right way, neighbouring pixels are alike.
    layouts = values.reshape(3, height, width).transpose(1, 2, 0), values.reshape(height, width, 3)
    colour = min(layouts, key=_roughness)
    mode = "YCbCr" if "YCC" in _first(fields, _CSP).upper() else "RGB"
    return encode_image(Image.frombytes(mode, (width, height), colour.tobytes()).convert("RGB"))


def _roughness(image: np.ndarray) -> int:
    """The sum of the differences between neighbouring pixels, in a sample of the rows."""
    rows = image[:: max(len(image) // 64, 1)].astype(np.int16)
    return int(np.abs(np.diff(rows, axis=1)).sum())
