"""Batches of files: naming the outputs so that no file is lost, and then making them."""

import errno
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, partial
from pathlib import Path
from typing import Any

from facesketch.errors import FacesketchError, ImageError, OutputError
from facesketch.execution.executor import Executor
from facesketch.faces.face import Choice, FaceOnPage, took_largest
from facesketch.inputs.images import Encoded, encode_image
from facesketch.inputs.listing import Listing, PassedOver, fetch, fold
from facesketch.outputs import check_output, is_free, made_from, numbered, origin_of, write_output
from facesketch.style.picture import Picture
from facesketch.style.style import Style

_NO_ROOM = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EROFS,
)  # every later write would fail
_EARLIER_OUTPUT = "an output of an earlier run"


class Replacing(Enum):
    """Which existing files an output may replace. It never replaces an input."""

    NOTHING = auto()
    OWN = auto()  # what the same command made from the same input, if nobody has edited it
    ANYTHING = auto()


@dataclass(frozen=True)
class Job:
    """One input `file` of a `command`, and where its result goes."""

    command: str
    file: Path
    output: Path
    overwrite: bool = False
    done: bool = False  # the output already holds what this input gave


@dataclass(frozen=True)
class Made:
    """The result of one job."""

    content: bytes  # of the output file
    remarks: list[str]
    found: dict[str, Any] = field(default_factory=dict)  # what `--json` reports of the face


def mirrored(listing: Listing, out: Path, suffix: str) -> dict[Path, Path]:
    """Each input's output in `out`, in the same subfolders as the input is in.

    Where `out` lies inside an input folder, the earlier outputs in it are passed over.
    """
    wanted, real_out = {}, Path(_key(out))
    for file, below in listing.below.items():
        real = Path(_key(file))
        in_out = real_out in real.parents[: len(below.parts) - 1]
        if in_out and made_from(file):
            listing.passed_over.append(PassedOver(str(file), _EARLIER_OUTPUT))
        else:
            wanted[file] = out / below.parent / f"{below.stem}{suffix}"
    return wanted


def _key(path: Path) -> str:
    """The same for two names of one file, even where letter case doesn't count."""
    return fold(os.path.realpath(path))


def plan_jobs(
    command: str, wanted: Mapping[Path, Path], replacing: Replacing, exact: bool = False
) -> list[Job]:
    """A job for each input, whose output gets a number where the `wanted` name is taken.

    With `exact`, the user typed the name and will look for the result there, so a file of that
    name is an error, unless it is the input.
    """
    taken, overwrite = set(map(_key, wanted)), replacing is Replacing.ANYTHING
    jobs: dict[Path, Job] = {}

    def origin(file: Path) -> str:
        """The hash by which an output records that it was made from this input."""
        with suppress(ImageError):  # it is reported when the job runs
            if file.is_file():
                return origin_of(command, fetch(file).content)
        return ""

    def claim(file: Path, output: Path, done: bool = False) -> bool:
        """Give `file` this output, unless it is an input, another job's, or not ours to replace."""
        if (key := _key(output)) in taken or not (done or overwrite or is_free(output)):
            return False
        taken.add(key)
        jobs[file] = Job(command, file, output, overwrite, done)
        return True

    if exact or overwrite:
        for file, output in wanted.items():
            if _key(output) not in taken and not is_free(output) and (exact or output.is_file()):
                own = origin(file)
                check_output(output, own, overwrite=overwrite)
                claim(file, output, own in made_from(output))
    if replacing is Replacing.OWN:
        earlier = _earlier_outputs()
        for file, output in wanted.items():
            if file not in jobs and (by_origin := earlier(output)):
                own_outputs = by_origin[origin(file)]
                while own_outputs and not claim(file, own_outputs.popleft(), done=True):
                    pass
    # Every name that is free goes first, so that a number never takes another input's own name.
    for file, output in wanted.items():
        if file not in jobs:
            claim(file, output)
    names = cache(numbered)
    for file, output in wanted.items():
        while file not in jobs:
            claim(file, next(names(output)))
    return [jobs[file] for file in wanted]


def _earlier_outputs() -> Callable[[Path], dict[str, deque[Path]]]:
    """A function from a name like me.png to the files me.png, me-2.png and so on, by origin."""

    @cache
    def numbered_in(folder: Path) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        with suppress(OSError):
            for path in sorted(folder.iterdir()):
                stem, _, number = path.stem.rpartition("-")
                if number.isdecimal():
                    by_name[stem + path.suffix].append(path)
        return by_name

    @cache
    def under(output: Path) -> dict[str, deque[Path]]:
        by_origin = defaultdict[str, deque[Path]](deque)
        for path in [output, *numbered_in(output.parent).get(output.name, [])]:
            for origin in made_from(path):
                by_origin[origin].append(path)
        return by_origin

    return under


def draw_file(style: Style, picture: Picture, file: Encoded, suffix: str) -> Made:
    sheet = style.draw(picture, file)
    return Made(sheet.encode(suffix), sheet.remarks)


def align_file(choice: Choice, file: Encoded, suffix: str) -> Made:
    faces = choice.faces(file)
    found: dict[str, Any] = {"eyes": faces[0].eyes.round(2).tolist()}
    if isinstance(faces[0], FaceOnPage):
        found["page"] = faces[0].page
    return Made(
        encode_image(faces[0].as_found(), suffix), [*filter(None, [took_largest(faces)])], found
    )


type Work = Callable[[Encoded, str], Made]  # from a file, and the suffix of its output


def _with_origin(work: Work, fetched: tuple[Encoded, str, str]) -> tuple[Made, str]:
    file, command, suffix = fetched
    return work(file, suffix), origin_of(command, file.content)


def run_jobs(
    work: Work, jobs: Sequence[Job], executor: Executor, label: str
) -> Iterator[tuple[Job, Made | FacesketchError]]:
    """Yields each job with what it made, once that is written, or with its error."""

    def fetched(job: Job) -> tuple[Encoded, str, str]:
        return fetch(job.file), job.command, job.output.suffix

    for job, result in executor.attempt(partial(_with_origin, work), jobs, label, fetched):
        yield job, result if isinstance(result, FacesketchError) else _written(job, *result)


def _written(job: Job, made: Made, origin: str) -> Made | FacesketchError:
    try:
        write_output(job.output, made.content, origin, overwrite=job.overwrite)
    except OutputError as error:
        return error
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise
        return OutputError(f"cannot write {job.output} ({error.strerror})", job.file)
    return made
