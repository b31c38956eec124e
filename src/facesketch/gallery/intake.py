"""The first step of enrolment: listing the pictures, each with its ID, booking and details."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from facesketch.errors import FacesketchError, ImageError, Message, SettingsError
from facesketch.execution.progress import track
from facesketch.files import PathLike, printable
from facesketch.gallery import folders
from facesketch.gallery.details import Details, clean_text
from facesketch.gallery.metadata import Matched, Metadata, Row, store_birth_date
from facesketch.gallery.people import FACE
from facesketch.inputs.images import Encoded
from facesketch.inputs.listing import (
    TRANSACTION_SUFFIXES,
    PassedOver,
    Upload,
    as_list,
    fetch,
    list_files,
    list_uploads,
)
from facesketch.inputs.transactions import is_transaction, read_transaction

type Inputs = PathLike | Iterable[PathLike | Encoded | Upload]
type Given = Path | Encoded | Upload


@dataclass(slots=True)
class Entry:
    """One picture to enrol.

    source: the path or the name that the gallery records for it.
    person: its ID. Without one, its path becomes its ID.
    view: "face", or what an attachment shows.
    if_faceless: the view that its file's name suggests, which applies if no face is found in it.
    named_by: what gave the ID: "option", "table", "folder" or "transaction".
    booking_key: entries that have the same key go into one booking.
    part: the picture's position among those of a transaction.
    digest: the SHA-256 of the picture's file.
    problem: why it cannot be enrolled, or else blank.
    """

    file: Given
    source: str
    person: str | None = None
    booking: str | None = None
    details: Details = field(default_factory=dict)
    view: str = FACE
    if_faceless: str = ""
    named_by: str = ""
    booking_key: Hashable = None
    part: int | None = None
    digest: bytes = b""
    problem: str = ""

    @property
    def name(self) -> str:
        """The name by which an executor's errors refer to it."""
        return self.source

    def read(self) -> Encoded:
        file = fetch(self.file)
        if self.part is not None:
            transaction = read_transaction(file)
            file = [
                *transaction.photos,
                *(attachment.file for attachment in transaction.attachments),
                file,
            ][self.part]
        if hashlib.sha256(file.content).digest() != self.digest:
            raise ImageError("changed meanwhile; enroll again", self.source)
        return file


@dataclass
class Intake:
    """Everything that an enrolment was given. `numbered` is as in `Matched`."""

    entries: list[Entry]
    notes: list[str]
    failures: list[str]
    passed_over: list[PassedOver]
    numbered: bool


def read_inputs(
    inputs: Inputs, metadata: PathLike | Metadata | None, person: str | None, by_folder: bool
) -> Intake:
    """List the files, match them to the table, and read each once to learn its hash."""
    if person is not None and not (person := clean_text(person)):
        raise SettingsError("a person's ID cannot be blank")
    if metadata is not None and not isinstance(metadata, Metadata):
        metadata = Metadata(metadata)
    files, passed_over = _listed(inputs, metadata)
    paths = [file if isinstance(file, Path) else Path(file.name) for file in files]
    matched = metadata.match(paths) if metadata else Matched()
    intake = Intake([], matched.unmatched, matched.refused, passed_over, matched.numbered)
    full_paths = [_full_path(file) for file in files]
    ids, ambiguous = folders.ids_by_folder(full_paths) if by_folder else ({}, {})
    listed = zip(files, paths, full_paths, strict=True)
    for file, path, full_path in track(listed, "Reading", len(files)):
        source = printable(str(full_path) if isinstance(file, Path) else file.name)
        for row in matched.claims.get(path, [Row(None, None, {})]):
            entry = Entry(file, source, None, row.booking, row.details)
            named = {"option": person, "table": row.person, "folder": ids.get(full_path)}
            entry.named_by = next((by for by, given in named.items() if given), "")
            entry.person = clean_text(named.get(entry.named_by)) or None
            problem = matched.withheld.get(path) or (not entry.person and ambiguous.get(full_path))
            if problem and not person:
                intake.entries.append(replace(entry, problem=Message(problem, source)))
                continue
            try:
                intake.entries += list(_entries_in(entry, row.view, intake))
            except FacesketchError as error:
                intake.entries.append(replace(entry, problem=error.message))
    _join_attachments([entry for entry in intake.entries if entry.part is None])
    return intake


def _listed(inputs: Inputs, metadata: Metadata | None) -> tuple[list[Given], list[PassedOver]]:
    given = as_list(inputs)
    uploads, not_taken = list_uploads(
        (f for f in given if isinstance(f, Upload)), transactions=True
    )
    on_disk = (item for item in given if not isinstance(item, Encoded | Upload))
    listing = list_files(on_disk, transactions=True)
    table = (
        metadata and not isinstance(metadata.table, Encoded) and _full_path(Path(metadata.table))
    )
    not_taken += [
        skipped for skipped in listing.passed_over if _full_path(Path(skipped.name)) != table
    ]
    return [
        *(item for item in given if isinstance(item, Encoded)),
        *uploads,
        *listing.files,
    ], not_taken


def _full_path(file: Given) -> Path:
    """A file's full path. An upload has only its name, which is never looked up on disk."""
    if isinstance(file, Path):
        return Path(os.path.abspath(file))  # noqa: PTH100
    return Path(file.name.replace("\\", "/"))


def _entries_in(entry: Entry, view: str | None, intake: Intake) -> Iterator[Entry]:
    """The entry with its hash and view filled in, or one for each picture of a transaction."""
    file, path = fetch(entry.file), _full_path(entry.file)
    if not (is_transaction(file.content) or path.suffix.lower() in TRANSACTION_SUFFIXES):
        entry.digest = hashlib.sha256(file.content).digest()
        entry.view = view or FACE
        entry.if_faceless = "" if view else folders.view_of(path) or ""
        row = entry.booking or (folders.meaningful_folder(path), *sorted(entry.details.items()))
        entry.booking_key = (entry.person, row) if entry.person or entry.booking else object()
        yield entry
        return
    transaction = read_transaction(file)
    intake.notes += transaction.notes
    store_birth_date(transaction.details, True, transaction.name, intake.failures)
    if transaction.person and entry.named_by in ("", "folder"):
        entry.person, entry.named_by = clean_text(transaction.person), "transaction"
    entry.booking, entry.details = (
        entry.booking or transaction.booking,
        transaction.details | entry.details,
    )
    pictures = [(FACE, photo) for photo in transaction.photos] + [
        (a.kind, a.file) for a in transaction.attachments
    ]
    if not (transaction.photos or (pictures and entry.person)):
        raise ImageError("the transaction holds no photo of a face", transaction.name)
    booking_key = object()
    for part, (kind, picture) in enumerate(pictures):
        source = entry.source + picture.name.removeprefix(file.name)
        digest = hashlib.sha256(picture.content).digest()
        yield replace(
            entry, source=source, view=kind, part=part, digest=digest, booking_key=booking_key
        )


def _join_attachments(entries: list[Entry]) -> None:
    """Give each profile and tattoo the person and the booking of the face that it came with.

    A name such as `profile.jpg` makes an attachment only beside a face, since it may be the only
    photo that there is.
    """
    faces: dict[Hashable, list[Entry]] = defaultdict(list)
    others = []

    def by_id(entry: Entry) -> list[Hashable]:
        folder = folders.meaningful_folder(_full_path(entry.file))
        return [entry.booking_key, *([(entry.person, folder)] if entry.person else [])]

    for entry in entries:
        if entry.view != FACE or entry.if_faceless not in ("", FACE):
            others.append(entry)
        elif not entry.problem:
            entry.if_faceless = ""
            for key in [folders.stems_of(_full_path(entry.file))[0], *by_id(entry)]:
                faces[key].append(entry)
    for entry in others:
        for key in [*folders.stems_of(_full_path(entry.file)), *by_id(entry)]:
            fitting = [face for face in faces.get(key, []) if _may_join(entry, face)]
            # By its name alone, it must not have two people to choose from.
            if fitting and (entry.person or len({face.booking_key for face in fitting}) == 1):
                face = fitting[0]
                entry.person, entry.booking, entry.booking_key = (
                    face.person,
                    face.booking,
                    face.booking_key,
                )
                entry.named_by, entry.view = face.named_by, entry.if_faceless or entry.view
                break


def _may_join(attachment: Entry, face: Entry) -> bool:
    return attachment.person in (None, face.person) and attachment.booking in (None, face.booking)
