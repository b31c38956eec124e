"""Routes that enrol a batch, and afterwards any of its photos whose eyes the user places."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from facesketch.errors import FaceError, NotFoundError, SettingsError, message_of
from facesketch.faces.face import Choice
from facesketch.gallery.enrolment import Enrolment
from facesketch.gallery.gallery import Gallery
from facesketch.gallery.metadata import Matched, Metadata
from facesketch.gallery.placement import Outcome
from facesketch.inputs.listing import list_uploads, passed_over_summary
from facesketch.web.batches import Batch, HeldUpload
from facesketch.web.jobs import Job
from facesketch.web.people import Attributed
from facesketch.web.wording import page_message
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Gallery"])
_PER_PHOTO_SETTINGS = "eyes", "face", "kind"  # the settings that one photo can be given afterwards


class EnrolRequest(Attributed):
    batch: str
    file_column: str | None = None
    person_column: str | None = None
    booking_column: str | None = None
    dates: str | None = None
    person: Annotated[str | None, Field(description="One ID for all the photos")] = None
    eyes: Annotated[str | None, Field(description="X1,Y1,X2,Y2, for a single photo")] = None
    by_folder: bool = False
    aligned: bool = False
    kind: str | None = None
    dry_run: bool = False
    readmit: bool = False
    keep: Annotated[bool, Field(description="Hold on to the files that are not done")] = False


class EyesRequest(Attributed):
    upload: str
    eyes: str
    kind: str | None = None


@dataclass(frozen=True)
class _BatchTable(Metadata):
    """A table that is matched to all of a batch's files, even when only one is enrolled.

    Matched alone, a file could take the row of another that has the same name.
    """

    files: Sequence[Path] = ()

    def match(self, files: Sequence[Path]) -> Matched:
        return super().match(self.files)


@dataclass
class _Run:
    """One enrolment of a batch.

    mendable: by upload ID, the outcomes that would change if the user placed the eyes.
    """

    gallery: Gallery
    batch: Batch
    request: EnrolRequest
    summary: Enrolment = field(default_factory=Enrolment)
    mendable: dict[str, Outcome] = field(default_factory=dict)
    table: Metadata | None = None

    def work(self, job: Job) -> None:
        request, photos = self.request, self.batch.of("photos")
        by_name = {upload.name: upload for upload in photos}

        def record_outcome(outcome: Outcome) -> None:
            self.summary.add(outcome)
            remedy = message_of(outcome.message).remedy
            if remedy and remedy.setting in _PER_PHOTO_SETTINGS and outcome.source in by_name:
                self.mendable[by_name[outcome.source].id] = outcome

        try:
            self.table = self._read_table(photos)
            self.summary = self._enrol(photos, request.eyes, report=record_outcome)
        finally:
            job.result = self.report()  # a cancelled job too tells what it did
        if request.keep and not request.dry_run:
            self.batch.keep_only(upload for upload in photos if upload.id in self.mendable)

    def enrol_by_eyes(self, request: EyesRequest) -> None:
        upload, outcomes = self.batch.with_id(request.upload), list[Outcome]()
        if not (before := self.mendable.get(upload.id)) or self.request.dry_run:
            raise NotFoundError("it does not wait for its face to be picked", upload.name)
        own = request.model_dump(include={"operator", "kind"}, exclude_none=True)
        self._enrol([upload], request.eyes, report=outcomes.append, aligned=False, **own)
        if failed := next((outcome for outcome in outcomes if outcome.status == "failed"), None):
            raise FaceError(failed.message)
        del self.mendable[upload.id]
        self.summary.counts -= Counter([before.status])
        for lines in (self.summary.failures, self.summary.notes):
            lines[:] = [line for line in lines if line != before.message]
        for outcome in outcomes:
            self.summary.add(outcome)
        self.batch.keep_only(other for other in self.batch.of() if other.id != upload.id)

    def report(self) -> dict[str, Any]:
        summary = self.summary
        too_large = self.batch.too_large_messages()
        return {
            "counts": summary.counts + Counter(failed=len(too_large)),
            "notes": [*map(page_message, summary.notes)],
            "failures": [*map(page_message, too_large + summary.failures)],
            "held": [*map(page_message, summary.held)],
            "passed_over": [*map(page_message, summary.passed_over)],
            "passed_over_summary": passed_over_summary(summary.passed_over),
            "mendable": [
                {"upload": upload, "name": outcome.source, "message": page_message(outcome.message)}
                for upload, outcome in self.mendable.items()
            ],
        }

    def _read_table(self, photos: list[HeldUpload]) -> Metadata | None:
        tables, request = self.batch.of("table"), self.request
        if len(tables) > 1:
            raise SettingsError("an enrolment takes one table, but several were sent")
        columns = request.file_column, request.person_column, request.dates, request.booking_column
        files = [Path(upload.name) for upload in list_uploads(photos, transactions=True)[0]]
        return _BatchTable(tables[0].read(), *columns, files) if tables else None

    def _enrol(self, photos: list[HeldUpload], eyes: str | None, **changes: Any) -> Enrolment:
        names = {"person", "by_folder", "aligned", "kind", "dry_run", "readmit"}
        settings = self.request.model_dump(include={*names, "operator", "reason"}) | changes
        placed = Choice.typed(False, eyes, None).eyes
        return self.gallery.enroll(photos, metadata=self.table, eyes=placed, **settings)


@router.post("/enrolments")
def enroll(shared: Shared, request: EnrolRequest) -> dict[str, str]:
    """A job that enrols a batch's photos, with its table if it has one.

    It uses the batch up, unless you `keep` it: then a dry run or an interrupted enrolment leaves
    all the files, and a finished one those that the result lists as `mendable`.
    """
    batch = shared.store.batch(request.batch)
    run = _Run(shared.gallery, batch, request)
    job = Job("enrolment", run.work, request.model_dump())
    started = shared.store.start(job, batch, consuming=not request.keep)
    batch.work = run
    return started


@router.post("/enrolments/{batch}/faces")
def enroll_by_eyes(shared: Shared, batch: str, request: EyesRequest) -> None:
    """Enrol a mendable photo by these eyes, with its enrolment's table and settings."""
    held = shared.store.batch(batch)
    with shared.changing:
        if not (isinstance(held.work, _Run) and held.job and held.job.state == "done"):
            raise NotFoundError("this batch has no finished enrolment")
        held.work.enrol_by_eyes(request)
        held.job.result = held.work.report()
