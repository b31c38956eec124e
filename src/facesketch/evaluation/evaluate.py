"""Running a protocol by name."""

import logging
from collections.abc import Mapping
from pathlib import Path

from facesketch.errors import DataError, SettingsError
from facesketch.evaluation import search, synthesis, wang_tang, zhou
from facesketch.evaluation.bench import Bench, Entrant
from facesketch.evaluation.datasets import SPLITS, Data
from facesketch.evaluation.report import FILES, Report
from facesketch.execution.executor import Executor, Threads
from facesketch.files import PathLike
from facesketch.outputs import check_output, origin_of
from facesketch.portrait.methods import METHODS
from facesketch.recognition.own_recogniser import with_recogniser

log = logging.getLogger("facesketch")
PROTOCOLS = {
    "wang-tang": wang_tang.run,
    "zhou": zhou.run,
    "synthesis": synthesis.run,
    "search": search.run,
}


def evaluate(
    protocol: str,
    data: PathLike,
    out: PathLike,
    results: Mapping[str, Entrant] | None = None,
    executor: Executor | None = None,
    recogniser: PathLike | None = None,
    *,
    overwrite: bool = False,
) -> Report:
    """Run `protocol` on the sets in `data`, and write `results.csv` and `report.html` to `out`.

    `results` enters other methods by name: each is a folder of outputs, or a function from a photo
    and the training `Pairs` to a sketch. What is synthesized stays in `out/cache` for a rerun.
    `recogniser` is an ONNX model that the search protocol adds to the built-in matcher.
    Unless `overwrite` is set, only an earlier, unedited report is replaced.
    """
    results = results or {}
    if protocol not in PROTOCOLS:
        raise SettingsError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    if results and protocol == "search":
        raise SettingsError("other methods' results go with synthesis, zhou or wang-tang")
    if recogniser and protocol != "search":
        raise SettingsError("a recogniser goes with the search protocol")
    for name, entrant in results.items():
        if name.casefold() in METHODS:
            raise SettingsError(f"{name!r} is one of our methods; give yours another name")
        if not callable(entrant) and not Path(entrant).is_dir():
            raise DataError("no such folder of results", entrant)
    origin = origin_of("evaluate")
    for name in FILES:
        check_output(Path(out) / name, origin, overwrite=overwrite)
    sets = Data(Path(data))
    for name in ["cuhk"] if protocol == "zhou" else sets.cufs:
        for split in SPLITS:
            sets.files(name, split)  # so that a gap stops the run now, and not minutes in
    matcher = with_recogniser(recogniser) if recogniser else None
    bench = Bench(sets, Path(out) / "cache", executor or Threads(), results, matcher)
    report = PROTOCOLS[protocol](bench)
    report.missing = sets.notes
    for note in sets.notes:
        log.warning("%s", note)
    report.write(Path(out), origin, overwrite)
    return report
