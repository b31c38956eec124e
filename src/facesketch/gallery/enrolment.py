"""Running an enrolment: finding the faces, and storing them in batches that survive a kill."""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from sqlite3 import Connection

from facesketch.errors import FacesketchError, ImageError, Message, NoFaceError, Remedy
from facesketch.execution.executor import Executor
from facesketch.faces.face import Choice
from facesketch.gallery import changes, matchers
from facesketch.gallery.crops import StoredPicture
from facesketch.gallery.database import Database
from facesketch.gallery.history import Author
from facesketch.gallery.intake import Entry, Intake
from facesketch.gallery.people import FACE
from facesketch.gallery.placement import Outcome, Placer
from facesketch.gallery.planning import Planner
from facesketch.gallery.screening import Screener
from facesketch.inputs.images import SYNTHETIC, Encoded
from facesketch.inputs.listing import PassedOver
from facesketch.recognition.matcher import Matcher

_BATCH, _BATCH_SECONDS = 256, 1.0  # a commit comes after this many pictures, or this long
_NO_FACE = "no face"  # the kind of an attachment whose view is not known

type Described = StoredPicture | FacesketchError | None


@dataclass
class Enrolment:
    """The summary of one call of `Gallery.enroll`.

    counts: how many pictures had each status, such as "enrolled", "unchanged" or "failed".
    notes: remarks on what was done, such as a file that no row of the table names.
    failures: why each picture, row or value that could not be used was left out.
    held: a line for each photo that waits for `Gallery.accept` or `Gallery.remove`.
    passed_over: the files in the folders that are neither pictures nor transactions.
    """

    counts: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        self.counts[outcome.status] += 1
        if outcome.message:
            lists = {"failed": self.failures, "held": self.held}
            lists.get(outcome.status, self.notes).append(outcome.message)


def describe_photo(
    matcher: Matcher, choice: Choice, surely_photo: bool, task: tuple[Encoded, bool] | None
) -> StoredPicture | None:
    """Make the crop and the vector of a photo, or the reduced copy of an attachment.

    task: the file and whether it is a face, or None if the gallery has all that it needs of it.
    surely_photo: accept it even if it looks like a sketch.
    """
    if task is None:
        return None
    file, searched = task
    if SYNTHETIC.encode() in file.content:
        raise ImageError("facesketch made this synthetic photo, so it shows nobody", file.name)
    if not searched:
        return StoredPicture.of_attachment(file)
    face = choice.only(file)
    if not surely_photo and face.is_sketch:
        cause = "this looks like a sketch, which would outrank the real person"
        raise ImageError(cause, file.name, Remedy.IS_A_PHOTO)
    return StoredPicture.of_face(face, matcher.embed(face, drawn=False))


@dataclass
class Enroller:
    """One run of enrolment. `report` is given each picture's outcome once that is on disk."""

    database: Database
    matcher: Matcher
    choice: Choice
    author: Author
    surely_photos: bool
    readmit: bool
    dry_run: bool
    report: Callable[[Outcome], None]

    def run(self, intake: Intake, executor: Executor) -> None:
        for entry in intake.entries:
            if entry.problem:
                self.report(Outcome(entry.source, "failed", message=entry.problem))
        entries = [entry for entry in intake.entries if not entry.problem]
        redo = self.choice.face is not None or self.choice.eyes is not None
        with self.database.reading() as db:
            self._planner = Planner(db, entries, redo, self.readmit)
        screener = Screener(self._planner, self.matcher, intake.numbered)
        self._placer = Placer(self._planner, screener, self.author)
        self._waiting: list[tuple[Entry, Described]] = []
        self._faceless: dict[int, NoFaceError] = {}  # by the `id` of the entry
        # Known files go first, so that one that was renamed has given up its old path.
        entries.sort(key=lambda entry: entry.digest not in self._planner.known)
        try:
            faces = [entry for entry in entries if entry.view == FACE]
            attachments = [entry for entry in entries if entry.view != FACE]
            attachments += self._enrol_faces(
                faces, Counter(e.booking_key for e in entries), executor
            )
            for entry, described in self._described(attachments, "Attaching", executor):
                self._queue(entry, described)
        finally:
            self._commit()

    def _enrol_faces(
        self, entries: Sequence[Entry], sizes: Counter[Hashable], executor: Executor
    ) -> list[Entry]:
        """Enrol the faces, and return the entries that turn out to be attachments.

        sizes: how many pictures have each booking key.
        """
        attachments, profiles, with_a_front = [], [], set()
        for entry, described in self._described(entries, "Enrolling", executor):
            has_companions = sizes[entry.booking_key] > 1
            if isinstance(described, NoFaceError) and (has_companions or entry.person):
                attachments.append(replace(entry, view=entry.if_faceless or _NO_FACE))
                self._faceless[id(attachments[-1])] = described
            elif isinstance(described, StoredPicture) and described.in_profile and has_companions:
                profiles.append(entry)
            else:
                self._queue(entry, described)
                if not isinstance(described, FacesketchError):
                    with_a_front.add(entry.booking_key)
        # A profile matches poorly, so it is searched only where its booking has nothing better.
        alone = [entry for entry in profiles if entry.booking_key not in with_a_front]
        for entry, described in self._described(alone, "Enrolling profiles", executor):
            self._queue(entry, described)
        return attachments + [
            replace(entry, view="profile")
            for entry in profiles
            if entry.booking_key in with_a_front
        ]

    def _described(
        self, entries: Sequence[Entry], label: str, executor: Executor
    ) -> Iterable[tuple[Entry, Described]]:
        work = partial(describe_photo, self.matcher, self.choice, self.surely_photos)
        return executor.attempt(work, entries, label, self._fetch) if entries else []

    def _fetch(self, entry: Entry) -> tuple[Encoded, bool] | None:
        """The file, if the gallery does not have all that it needs of it."""
        with self.database.reading() as db:
            needed = self._planner.plan(db, entry).action in ("add", "redo")
        return (entry.read(), entry.view == FACE) if needed else None

    def _queue(self, entry: Entry, described: Described) -> None:
        if not self._waiting:
            self._since = time.monotonic()
        if self.dry_run:
            # A dry run is a single transaction, so the JPEGs are dropped to save memory.
            light = (
                replace(described, jpeg=b"-") if isinstance(described, StoredPicture) else described
            )
            self._waiting.append((entry, light))
            return
        self._waiting.append((entry, described))
        if len(self._waiting) >= _BATCH or time.monotonic() - self._since > _BATCH_SECONDS:
            self._commit()

    def _commit(self) -> None:
        batch, self._waiting = self._waiting, []
        if not batch:
            return
        with self.database.dry_run_writing() if self.dry_run else self.database.writing() as db:
            matchers.adopt(db, self.matcher)
            outcomes = [self._outcome(db, entry, described) for entry, described in batch]
            if self._placer.touched and not self.dry_run:
                changes.refresh(db, self._placer.touched)
            self._placer.touched.clear()
        for outcome in outcomes:
            self.report(outcome)

    def _outcome(self, db: Connection, entry: Entry, described: Described) -> Outcome:
        no_face = self._faceless.get(id(entry))
        if no_face and not (entry.if_faceless or self._placer.booking_of(db, entry)):
            described = no_face
        if isinstance(described, FacesketchError):
            return Outcome(entry.source, "failed", message=described.message)
        outcome = self._placer.place(db, entry, described)
        if outcome.status == "attached" and entry.view == _NO_FACE:
            remark = "no face found, so it is kept as an attachment"
            return replace(outcome, message=Message(remark, entry.source, Remedy.ENROL_BY_EYES))
        return outcome
