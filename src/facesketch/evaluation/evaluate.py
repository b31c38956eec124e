"""Running a protocol by name."""

import logging
from collections.abc import Mapping
from pathlib import Path

from facesketch.errors import DataError, SettingsError
from facesketch.evaluation import search, synthesis, wang_tang, zhou
from facesketch.evaluation.bench import Bench
from facesketch.evaluation.cache import cache_folder
from facesketch.evaluation.datasets import SPLITS, Data
from facesketch.evaluation.entrants import Entrant, Entrants
from facesketch.evaluation.own_set import OwnSet
from facesketch.evaluation.report import FILES, Report
from facesketch.execution.executor import Executor, Threads
from facesketch.files import PathLike
from facesketch.outputs import check_output, origin_of
from facesketch.recognition.own_recogniser import with_recogniser

log = logging.getLogger("facesketch")
PROTOCOLS = {
    "wang-tang": wang_tang.run,
    "zhou": zhou.run,
    "synthesis": synthesis.run,
    "search": search.run,
}
_OWN_SET_PROTOCOLS = {"synthesis": synthesis.run_on_own_set, "search": search.run_on_own_set}


def evaluate(
    protocol: str,
    data: PathLike,
    out: PathLike,
    results: Mapping[str, Entrant] | None = None,
    executor: Executor | None = None,
    recogniser: PathLike | None = None,
    *,
    aligned: bool = False,
    overwrite: bool = False,
) -> Report:
    """Run a protocol, and write `report.html`, `report.json` and `results.csv` to `out`.

    protocol: "synthesis", "search", or a paper's experiments, "wang-tang" or "zhou".
    data: the folder of published sets. The first two protocols also take your own set, which is
        any folder of `{train,test}/{photos,sketches}`.
    results: other methods to score beside ours, by name. Each is a folder of outputs, a `Method`,
        or a function `draw(photo, training)` that returns a sketch. Search also takes a matcher,
        its file, or a function `score(sketches, photos, training)` that returns a matrix of scores.
    recogniser: an ONNX model that the search protocol adds to the built-in matcher.
    aligned: take your own set's pictures as the 200×250 frame, and seek no face in them.
    overwrite: replace those three files even if they are not an earlier, unedited report.

    What our methods draw stays in `out/cache`, and is reused while the data, the settings, the code
    and the weights are the same.
    """
    if protocol not in PROTOCOLS:
        raise SettingsError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    if recogniser and protocol != "search":
        raise SettingsError("a recogniser goes with the search protocol")
    if Path(out).is_file():
        raise SettingsError(f"{out} is a file, but the report needs a folder")
    origin = origin_of("evaluate")
    for name in FILES:
        check_output(Path(out) / name, origin, overwrite=overwrite)
    sets = _open(Path(data), protocol, aligned)
    entrants = Entrants(results or {}, sets.name if isinstance(sets, OwnSet) else "cuhk")
    if protocol != "search" and (searchers := [*entrants.scorers, *entrants.matchers]):
        raise SettingsError(f"{searchers[0]!r} draws nothing, so it goes with the search protocol")
    matcher = with_recogniser(recogniser) if recogniser else None
    bench = Bench(cache_folder(Path(out)), executor or Threads(), entrants, matcher)

    if isinstance(sets, OwnSet):
        report = _OWN_SET_PROTOCOLS[protocol](bench, sets)
        report.skipped = sets.skipped
    else:
        report = PROTOCOLS[protocol](bench, sets)
    report.missing = sets.cautions + [
        f"{name} is not scored: its folder has no result under a test photo's name."
        for name in sorted(entrants.unused)
    ]
    for message in report.skipped + report.missing:
        log.warning("%s", message)
    report.write(Path(out), origin, overwrite)
    return report


def _open(folder: Path, protocol: str, aligned: bool) -> Data | OwnSet:
    if OwnSet.is_at(folder) and not (folder / "cufs/cuhk").is_dir():
        if protocol not in _OWN_SET_PROTOCOLS:
            raise DataError(
                f"{protocol} reruns a paper on the published sets, which facesketch data fetches; "
                "a set of your own takes synthesis or search",
                folder,
            )
        return OwnSet(folder, aligned)
    data = Data(folder)
    if aligned:
        raise SettingsError("aligned goes with a set of your own; the published ones are known")
    data.check_cuhk()
    for name in ["cuhk"] if protocol == "zhou" else data.cufs:
        for split in SPLITS:
            data.files(name, split)  # so that a gap stops the run now, and not minutes in
    return data
