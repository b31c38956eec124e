"""Routes that enrol a batch, and then the photos of it whose faces had to be picked by hand."""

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
from facesketch.gallery.placing import Outcome
from facesketch.inputs.listing import list_uploads, passed_over_summary
from facesketch.web.batches import Batch, HeldUpload
from facesketch.web.jobs import Job
from facesketch.web.people import Signed
from facesketch.web.wording import for_page
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Gallery"])
_MENDED_BY_HAND = "eyes", "face", "kind"  # the settings that one photo can be given afterwards


class Enrolling(Signed):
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


class Mending(Signed):
    upload: str
    eyes: str
    kind: str | None = None


@dataclass(frozen=True)
class _BatchTable(Metadata):
    """Matches its rows to all of a batch's files, so a file enrolled alone keeps its own row."""

    files: Sequence[Path] = ()

    def match(self, files: Sequence[Path]) -> Matched:
        return super().match(self.files)


@dataclass
class _Run:
    """One enrolment of a batch. `mendable` has the outcomes that picking a face would change."""

    gallery: Gallery
    batch: Batch
    asked: Enrolling
    summary: Enrolment = field(default_factory=Enrolment)
    mendable: dict[str, Outcome] = field(default_factory=dict)  # by the upload's ID
    table: Metadata | None = None

    def work(self, job: Job) -> None:
        asked, photos = self.asked, self.batch.of("photos")
        by_name = {one.name: one for one in photos}

        def hear(outcome: Outcome) -> None:
            self.summary.add(outcome)
            remedy = message_of(outcome.message).remedy
            if remedy and remedy.setting in _MENDED_BY_HAND and outcome.source in by_name:
                self.mendable[by_name[outcome.source].id] = outcome

        try:
            self.table = self._read_table(photos)
            self.summary = self._enrol(photos, asked.eyes, report=hear)
        finally:
            job.result = self.report()  # a cancelled job too tells what it did
        if asked.keep and not asked.dry_run:
            self.batch.keep_only(one for one in photos if one.id in self.mendable)

    def mend(self, asked: Mending) -> None:
        upload, outcomes = self.batch.with_id(asked.upload), list[Outcome]()
        if not (before := self.mendable.get(upload.id)) or self.asked.dry_run:
            raise NotFoundError("it does not wait for its face to be picked", upload.name)
        own = asked.model_dump(include={"operator", "kind"}, exclude_none=True)
        self._enrol([upload], asked.eyes, report=outcomes.append, aligned=False, **own)
        if failed := next((one for one in outcomes if one.status == "failed"), None):
            raise FaceError(failed.message)
        del self.mendable[upload.id]
        self.summary.counts -= Counter([before.status])
        for lines in (self.summary.failures, self.summary.notes):
            lines[:] = [line for line in lines if line != before.message]
        for outcome in outcomes:
            self.summary.add(outcome)
        self.batch.keep_only(one for one in self.batch.of() if one.id != upload.id)

    def report(self) -> dict[str, Any]:
        summary = self.summary
        too_large = [f"{name}: the file is over 100 MB" for name in self.batch.too_large]
        return {
            "counts": summary.counts + Counter(failed=len(too_large)),
            "notes": [*map(for_page, summary.notes)],
            "failures": [*map(for_page, too_large + summary.failures)],
            "held": [*map(for_page, summary.held)],
            "passed_over": [*map(for_page, summary.passed_over)],
            "passed_over_summary": passed_over_summary(summary.passed_over),
            "mendable": [
                {"upload": upload, "name": outcome.source, "message": for_page(outcome.message)}
                for upload, outcome in self.mendable.items()
            ],
        }

    def _read_table(self, photos: list[HeldUpload]) -> Metadata | None:
        tables, asked = self.batch.of("table"), self.asked
        if len(tables) > 1:
            raise SettingsError("an enrolment takes one table, but several were sent")
        columns = asked.file_column, asked.person_column, asked.dates, asked.booking_column
        files = [Path(one.name) for one in list_uploads(photos, transactions=True)[0]]
        return _BatchTable(tables[0].read(), *columns, files) if tables else None

    def _enrol(self, photos: list[HeldUpload], eyes: str | None, **changes: Any) -> Enrolment:
        names = {"person", "by_folder", "aligned", "kind", "dry_run", "readmit"}
        settings = self.asked.model_dump(include={*names, "operator", "reason"}) | changes
        placed = Choice.typed(False, eyes, None).eyes
        return self.gallery.enroll(photos, metadata=self.table, eyes=placed, **settings)


@router.post("/enrolments")
def enroll(shared: Shared, asked: Enrolling) -> dict[str, str]:
    """A job that enrols a batch's photos, with its table if it has one.

    It uses the batch up, unless you `keep` it: then a dry run or an interrupted enrolment leaves
    all the files, and a finished one those that the result lists as `mendable`.
    """
    batch = shared.store.batch(asked.batch)
    run = _Run(shared.gallery, batch, asked)
    job = Job("enrolment", run.work, asked.model_dump())
    started = shared.store.start(job, batch, consuming=not asked.keep)
    batch.work = run
    return started


@router.post("/enrolments/{batch}/faces")
def enroll_by_eyes(shared: Shared, batch: str, asked: Mending) -> None:
    """Enrol a mendable photo by these eyes, with its enrolment's table and settings."""
    held = shared.store.batch(batch)
    with shared.changing:
        if not (isinstance(held.work, _Run) and held.job and held.job.state == "done"):
            raise NotFoundError("this batch has no finished enrolment")
        held.work.mend(asked)
        held.job.result = held.work.report()
