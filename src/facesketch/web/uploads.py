"""Routes for batches of uploads, and for the jobs that use them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, UploadFile

from facesketch.web.drawing import inspected
from facesketch.web.workload import LEAST_PIXELS
from facesketch.web.workspace import Shared

router = APIRouter(tags=["Uploads and jobs"])
Role = Literal["photos", "sketches", "table"]


@router.post("/batches")
async def open_batch(shared: Shared) -> dict[str, str]:
    """Start a batch. Enrolment and training take their files from one."""
    return {"batch": shared.staging.open()}


@router.post("/batches/{batch}/{role}")
def add_files(shared: Shared, batch: str, role: Role, files: list[UploadFile]) -> dict[str, int]:
    """Add files, in as many requests as it takes. A file's name may hold its folders."""
    held = shared.staging.batch(batch)
    for file in files:
        held.add(role, file.filename or "upload", file.file)
    return {"held": len(held.of(role))}


@router.post("/batches/{batch}/{role}/faces")
async def batch_faces(
    shared: Shared, batch: str, role: Role, name: Annotated[str, Form()]
) -> dict[str, Any]:
    """As /faces, for a file of the batch."""
    upload = shared.staging.batch(batch).get(role, name)
    return await shared.workload.run(lambda _: inspected(upload.read()), extra=10 * LEAST_PIXELS)


@router.delete("/batches/{batch}")
async def discard_batch(shared: Shared, batch: str) -> None:
    """Delete a batch's files."""
    shared.staging.discard(batch)


@router.get("/jobs/{job}")
async def job_state(shared: Shared, job: str) -> dict[str, Any]:
    """A job's state (running, done, cancelled or failed), progress and final result."""
    found = shared.staging.job(job)
    said = {name: getattr(found, name) for name in ("state", "label", "done", "total", "error")}
    return {**said, "result": None if said["state"] == "running" else found.result}


@router.delete("/jobs/{job}")
async def cancel_job(shared: Shared, job: str) -> None:
    """Stop a job. What an enrolment has done so far stays."""
    shared.staging.job(job).cancelling = True
