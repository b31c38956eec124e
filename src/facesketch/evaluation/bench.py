"""What every protocol does: synthesize pictures, with a cache, and score them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from facesketch.evaluation.cache import digest
from facesketch.evaluation.comparison import compare_images
from facesketch.evaluation.datasets import Images, Pairs
from facesketch.evaluation.entrants import Entrants
from facesketch.evaluation.metrics import METRICS
from facesketch.evaluation.report import Table
from facesketch.execution.executor import Executor, Threads
from facesketch.files import write_whole
from facesketch.inputs.images import encode_image, read_image
from facesketch.portrait.methods import name_of_method
from facesketch.recognition.matcher import Matcher
from facesketch.style.style import Style
from facesketch.synthesis.direction import Direction, Method, Request

WEIGHTS_NOTE = (
    "The built-in face finder, guides and matcher were trained on the train folders of public "
    "research sets, and on none of those sets' test faces."
)
_TIMED_IMAGES = 3  # after one that warms the method up


@dataclass
class Bench:
    """One run's cache, workers and entrants.

    Throughout, `to` is "sketch" or "photo", and images are uint8 in the 200×250 frame.
    """

    cache: Path
    executor: Executor
    entrants: Entrants
    matcher: Matcher | None = None  # searches with this in place of the built-in matcher
    _trained: tuple[Pairs, Style] | None = None
    _scores: dict[str, np.ndarray] = field(default_factory=dict)

    def direction(self, training: Pairs | Style, to: str) -> Direction:
        """What the methods draw from. Pairs are trained into a style, and the latest is kept."""
        if isinstance(training, Style):
            return training.directions[to]
        if not self._trained or self._trained[0] is not training:
            self._trained = None  # a style holds hundreds of megabytes; free the last one first
            self._trained = training, training.style()
        return self._trained[1].directions[to]

    def synthesize(
        self,
        training: Pairs | Style,
        images: Images,
        to: str,
        method: Method,
        stitch: str,
        *,
        leave_one_out: bool = False,
    ) -> list[np.ndarray]:
        """The sketch or photo of each image, from the cache if it is there.

        `stitch` is "cut" or "average". With `leave_one_out`, image i is training face i, and is
        drawn from the other faces.
        """
        folder = self.cache / digest(training.photos, training.sketches, to, method, stitch)
        jobs = [(image, n if leave_one_out else None) for n, image in enumerate(images)]
        paths = [folder / f"{digest(*job)}.png" for job in jobs]
        if waiting := [n for n, path in enumerate(paths) if not path.exists()]:
            work = partial(_draw, self.direction(training, to), method, stitch)
            label = f"{name_of_method(method)} to {to}"
            drawn = self.executor.map(work, [jobs[n] for n in waiting], label)
            for n, image in zip(waiting, drawn, strict=True):
                write_whole(paths[n], encode_image(image))
        return [read_image(path) for path in paths]

    def entered(self, training: Pairs, test: Pairs, to: str, stitch: str) -> dict[str, Images]:
        """Each entrant's sketches or photos of the faces in `test`."""
        by_methods = self.by_entered_methods(lambda: training, test.sources(to), to, stitch)
        return self.entrants.results(training, test, to) | by_methods

    def by_entered_methods(
        self, training: Callable[[], Pairs], images: Images, to: str, stitch: str
    ) -> dict[str, Images]:
        """What each entered `Method` draws. Its code is in no cache's key, and on no cluster."""
        drawn: dict[str, Images] = {}
        for name, method in self.entrants.methods.items():
            work = partial(_draw, self.direction(training(), to), method, stitch)
            drawn[name] = list(Threads().map(work, [(image, None) for image in images], name))
        return drawn

    def seconds(self, training: Pairs, images: Images, to: str, method: Method) -> float:
        """The median wall time to draw one image once the method is warm, on this machine."""
        direction, times = self.direction(training, to), []
        for image in images[: 1 + _TIMED_IMAGES]:
            started = time.perf_counter()
            _draw(direction, method, "average", (image, None))
            times.append(time.perf_counter() - started)
        return float(np.median(times[1:]))

    def score(self, results: Images, references: Images) -> np.ndarray:
        """N×3: the SSIM, FSIM and Scoot of each result against its reference."""
        if (key := digest(*results, *references)) not in self._scores:
            pairs = list(zip(results, references, strict=True))
            scores = self.executor.map(compare_images, pairs, "Scoring")
            self._scores[key] = np.array([list(one.values()) for one in scores])
        return self._scores[key]

    def put_scores(
        self, table: Table, row: str, results: Images, references: Images, names: Sequence[str]
    ) -> None:
        """Add the mean of each metric to `table`, and each face's scores under its name."""
        by_metric = dict(zip(METRICS, self.score(results, references).T, strict=True))
        table.put_row(row, {metric: values.mean() for metric, values in by_metric.items()})
        table.put_faces(row, names, by_metric)


def _draw(
    direction: Direction, method: Method, stitch: str, job: tuple[np.ndarray, int | None]
) -> np.ndarray:
    image, excluded_face = job
    return method.draw(image, direction, Request(stitch, exclude=excluded_face))
