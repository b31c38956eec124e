"""Routes for uploads, singly and in batches, and for the jobs that use them."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response, UploadFile
from pydantic import BaseModel, Field

from facesketch.inputs.images import Encoded
from facesketch.web.batches import Batch
from facesketch.web.previews import image_response, inspected, large_preview
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Uploads and jobs"])
Role = Literal["photos", "sketches", "table"]
Purpose = Literal["", "enrolment", "style"]


class BatchRequest(BaseModel):
    purpose: Annotated[Purpose, Field(description="To list it by")] = ""
    too_large: Annotated[list[str], Field(description="Files left out, for the report")] = []


@router.post("/uploads")
async def upload_picture(shared: Shared, file: UploadFile) -> dict[str, str]:
    """Hold one picture, so that later requests can name it as `upload` and need not send it."""

    def work(_: list[Encoded]) -> str:
        file.file.seek(0)
        return shared.store.open("picture").add("picture", file.filename or "upload", file.file).id

    return {"upload": await shared.workload.run(work, shared.store.given([file]))}


@router.get("/uploads/{upload}")
async def upload_faces(shared: Shared, upload: str) -> dict[str, Any]:
    """As /faces, with the upload's name."""
    held = shared.store.upload(upload)
    seen = await shared.workload.run(lambda files: inspected(files[0]), [held])
    return {"upload": upload, "name": held.name, **seen}


@router.get("/uploads/{upload}/pages/{page}", response_class=Response)
async def upload_page(shared: Shared, upload: str, page: int) -> Response:
    """A page of an upload, from 1, upright and large enough to zoom into."""
    held = shared.store.upload(upload)
    work = shared.workload.run(lambda files: large_preview(files[0], page), [held])
    return image_response(await work)


@router.delete("/uploads/{upload}")
def discard_picture(shared: Shared, upload: str) -> None:
    """Delete a picture that was uploaded by itself."""
    for batch in shared.store.batches("picture"):
        if any(held.id == upload for held in batch.of()):
            shared.store.discard(batch.id)


@router.post("/faces")
async def faces(shared: Shared, image: UploadFile) -> dict[str, Any]:
    """The faces in an image, the largest first, and an upright preview that any browser shows.

    Of several pages, it is the one with the largest face, and `pages` gives the same for each.
    """
    return await shared.workload.run(lambda files: inspected(files[0]), shared.store.given([image]))


@router.post("/batches")
def open_batch(shared: Shared, request: BatchRequest | None = None) -> dict[str, str]:
    """Start a batch. Enrolment and training take their files from one."""
    request = request or BatchRequest()
    return {"batch": shared.store.open(request.purpose, request.too_large).id}


def _described(batch: Batch, *, with_result: bool) -> dict[str, Any]:
    return {
        "batch": batch.id,
        "time": batch.time,
        "files": Counter(upload.role for upload in batch.of()),
        "job": batch.job.to_json(with_result=with_result) if batch.job else None,
    }


@router.get("/batches")
def list_batches(shared: Shared, purpose: Purpose = "") -> list[dict[str, Any]]:
    """The batches of one purpose that have had a job, the newest first."""
    started = [batch for batch in shared.store.batches(purpose) if batch.job]
    started.sort(key=lambda batch: (batch.time, batch.id), reverse=True)
    return [_described(batch, with_result=False) for batch in started]


@router.get("/batches/{batch}")
def batch_state(shared: Shared, batch: str) -> dict[str, Any]:
    """How many files a batch holds in each role, and its latest job."""
    return _described(shared.store.batch(batch), with_result=True)


@router.post("/batches/{batch}/{role}")
def add_files(shared: Shared, batch: str, role: Role, files: list[UploadFile]) -> dict[str, int]:
    """Add files, in as many requests as it takes. A file's name may hold its folders."""
    held = shared.store.batch(batch)
    for file in files:
        held.add(role, file.filename or "upload", file.file)
    return {"held": len(held.of(role))}


@router.delete("/batches/{batch}")
def discard_batch(shared: Shared, batch: str) -> None:
    """Delete a batch's files, and stop and forget its job."""
    shared.store.discard(batch)


@router.get("/jobs/{job}")
async def job_state(shared: Shared, job: str) -> dict[str, Any]:
    """A job's state (running, done, cancelled or failed), progress and final result."""
    return shared.store.job(job).to_json()


@router.delete("/jobs/{job}")
def cancel_job(shared: Shared, job: str) -> None:
    """Stop a job. What an enrolment has done so far stays."""
    shared.store.job(job).cancel()
