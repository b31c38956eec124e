"""What every protocol uses: cached synthesis, scoring, and other people's methods."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import facesketch
from facesketch.errors import DataError
from facesketch.evaluation.datasets import Data, Pairs
from facesketch.evaluation.metrics import METRICS, compare
from facesketch.evaluation.report import Table
from facesketch.execution.executor import Executor
from facesketch.execution.progress import track
from facesketch.faces.pairing import FileFinder
from facesketch.files import PathLike, write_whole
from facesketch.inputs.images import ImageLike, encode_image, read_image
from facesketch.inputs.listing import list_images
from facesketch.portrait.methods import name_of_method
from facesketch.recognition.fused_matcher import FusedMatcher
from facesketch.style.style import Style
from facesketch.synthesis.direction import Direction, Method, Request

Entrant = PathLike | Callable[[np.ndarray, Pairs], ImageLike]
Images = Sequence[np.ndarray] | np.ndarray
WEIGHTS = (
    "The built-in face finder, guides and matcher were trained on the sets' train folders, and on "
    "no test face."
)


def _digest(*parts: Any) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return total.hexdigest()[:24]


def _draw(
    direction: Direction, method: Method, stitch: str | None, job: tuple[np.ndarray, int | None]
) -> np.ndarray:
    return method.draw(job[0], direction, Request(stitch, exclude=job[1]))


def _compare(two: tuple[np.ndarray, np.ndarray]) -> list[float]:
    return list(compare(*two).values())


@dataclass
class Bench:
    data: Data
    cache: Path
    executor: Executor
    entrants: Mapping[str, Entrant]
    matcher: FusedMatcher | None = None  # for the search protocol, in place of the built-in one
    _style: tuple[Pairs, Style] | None = None
    _scores: dict[str, np.ndarray] = field(default_factory=dict)

    def direction(self, training: Pairs | Style, to: str) -> Direction:
        if isinstance(training, Style):
            return training.directions[to]
        if not self._style or self._style[0] is not training:
            self._style = None  # a style holds hundreds of megabytes; free the last one first
            self._style = training, training.style()
        return self._style[1].directions[to]

    def synthesize(
        self,
        training: Pairs | Style,
        images: Images,
        to: str,
        method: Method,
        stitch: str | None = "average",
        *,
        leave_out: bool = False,
    ) -> list[np.ndarray]:
        """Each image's counterpart. With `leave_out`, image i is training face i, and not used."""
        key = _digest(
            facesketch.__version__, training.photos, training.sketches, to, method, stitch
        )
        jobs = [(image, n if leave_out else None) for n, image in enumerate(images)]
        paths = [self.cache / key / f"{_digest(*job)}.png" for job in jobs]
        if waiting := [n for n, path in enumerate(paths) if not path.exists()]:
            work = partial(_draw, self.direction(training, to), method, stitch)
            drawn = self.executor.map(
                work, [jobs[n] for n in waiting], f"{name_of_method(method)} to {to}"
            )
            for n, image in zip(waiting, drawn, strict=True):
                write_whole(paths[n], encode_image(image))
        return [read_image(path) for path in paths]

    def seconds(self, training: Pairs, images: Images, to: str, method: Method) -> float:
        """For one warm image, on this machine's cores."""
        times = []
        for image in images[:4]:
            direction, started = self.direction(training, to), time.perf_counter()
            _draw(direction, method, "average", (image, None))
            times.append(time.perf_counter() - started)
        return float(np.median(times[1:]))

    def score(self, results: Images, references: Images) -> np.ndarray:
        """N×3: SSIM, FSIM and Scoot."""
        if (key := _digest(*results, *references)) not in self._scores:
            pairs = list(zip(results, references, strict=True))
            self._scores[key] = np.array(list(self.executor.map(_compare, pairs, "Scoring")))
        return self._scores[key]

    def put_scores(self, table: Table, row: str, results: Images, references: Images) -> None:
        table.put_row(row, dict(zip(METRICS, self.score(results, references).mean(0), strict=True)))

    def entered(
        self, training: Pairs, test: Pairs, to: str, peers: bool = False
    ) -> dict[str, Images]:
        """The results of each entrant that has any for this set."""
        entrants = dict(self.entrants)
        if peers and self.data.wants("peers", "no published outputs are scored"):
            folders = sorted(self.data.place("peers").iterdir())
            entrants |= {one.name: one for one in folders if (one / test.name).is_dir()}
        found: dict[str, Images] = {}
        for name, entrant in entrants.items():
            if not callable(entrant):
                found[name] = _from_folder(Path(entrant, "to-photo" * (to == "photo")), test)
            elif to == "sketch":
                photos = track(test.photos, name, len(test))
                found[name] = [read_image(entrant(photo.copy(), training)) for photo in photos]
        return {name: images for name, images in found.items() if len(images)}


def _from_folder(folder: Path, test: Pairs) -> list[np.ndarray]:
    """`folder/SET/STEM.png`; the CUHK results may also lie in `folder` itself."""
    if (folder / test.name).is_dir():
        files = list_images(folder / test.name)
    else:
        files = [
            file for file in list_images(folder) if file.parent == folder and test.name == "cuhk"
        ]
    find = FileFinder(files)
    matches = {name: find(name.partition("/")[2]) for name in test.names} if files else {}
    if wrong := [name for name, found in matches.items() if len(found) != 1]:
        raise DataError(
            f"{folder} needs exactly one result for {', '.join(wrong[:5])} ({len(wrong)} in all)"
        )
    return [read_image(found[0]) for found in matches.values()]
