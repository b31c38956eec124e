"""The researcher's commands: `data`, `compare` and `evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from facesketch.cli import options
from facesketch.cli.console import (
    ListPassedOver,
    Overwrite,
    print_json,
    print_line,
    print_message,
    print_passed_over,
    print_table,
    working,
)
from facesketch.errors import FacesketchError, SettingsError


def data(
    zips: Annotated[
        list[Path] | None, Argument(metavar="[ZIP]...", help="The four zips, or their folder.")
    ] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="By default, your data folder.")] = None,
    site: Annotated[
        str | None, Option(metavar="URL", help="A mirror of the authors' site.")
    ] = None,
) -> None:
    """Download and check the 188 CUHK pairs, which are offered for research."""
    from facesketch.evaluation.download import SITE, default_folder, get_cuhk

    with working():
        folder = get_cuhk(out or default_folder(), zips or (), site or SITE)
    print_message(f"All 188 pairs are sound, in {folder}")


def compare(
    results: Annotated[Path, Argument(help="An image, or a folder of them.")],
    references: Annotated[Path, Argument(help="The artist's, under the same names.")],
    list_passed_over: ListPassedOver = False,
    as_json: options.Json = False,
) -> None:
    """Score results against references by SSIM, FSIM and Scoot."""
    from statistics import fmean

    from facesketch.evaluation.comparison import compare_images, pair_results
    from facesketch.evaluation.metrics import METRICS
    from facesketch.execution.executor import Threads

    with working() as failures:
        pairing, done = pair_results(results, references), {}
        print_passed_over(pairing.passed_over, list_passed_over)
        failures.extend(pairing.problems)
        for (file, _), scores in Threads().attempt(compare_images, pairing.pairs, "Scoring"):
            if isinstance(scores, FacesketchError):
                failures.add(scores)
            elif as_json:
                print_json({"input": str(file), **scores})
            else:
                done[str(file)] = scores
        if len(done) > 1:
            means = {metric: fmean(one[metric] for one in done.values()) for metric in METRICS}
            done[f"mean of {len(done)}"] = means
        if done:
            rows = [(*(f"{v:.4f}" for v in one.values()), name) for name, one in done.items()]
            print_table([(*METRICS, "input"), *rows])


def evaluate(
    protocol: Annotated[str, Argument(help="synthesis, search, wang-tang or zhou.")],
    out: Annotated[Path, Option("--out", "-o", help="The folder for the report.")],
    data: Annotated[
        Path | None,
        Option(
            help="Your own {train,test}/{photos,sketches}, or the published sets. By default, "
            "where the data command puts them."
        ),
    ] = None,
    results: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=DIR",
            help="Your own method's outputs. Or NAME=module:name for a function or a Method, and "
            "for search NAME=FILE for a matcher.",
        ),
    ] = None,
    recogniser: options.RecogniserFile = None,
    aligned: options.Aligned = False,
    overwrite: Overwrite = False,
    cluster: options.ClusterAddress = None,
) -> None:
    """Score synthesis or search on a data set, or rerun a paper's experiments."""
    from facesketch.evaluation.download import default_folder
    from facesketch.evaluation.evaluate import evaluate

    entrants = dict(map(_entrant, results or []))
    if len(entrants) < len(results or []):
        raise SettingsError("give each of --results a name of its own")
    with working():
        report = evaluate(
            protocol,
            data or default_folder(),
            out,
            entrants,
            options.cluster_at(cluster),
            recogniser,
            aligned=aligned,
            overwrite=overwrite,
        )
    first = report.tables[0]
    print_line(first.title)
    print_table(first.as_text())
    print_message(f"Wrote {out / 'report.html'}, with report.json and results.csv beside it")


def _entrant(text: str) -> tuple[str, Any]:
    """From `NAME=PATH` or `NAME=module:function`, the name and the path or the object."""
    import pkgutil
    import re

    name, _, where = text.partition("=")
    if not (name and where):
        raise SettingsError(f"--results takes NAME=DIR, not {text!r}")
    # A module's name needs two characters here, so that a Windows path like C:out stays a path.
    if Path(where).exists() or not re.fullmatch(r"[\w.]{2,}:\w+", where):
        return name, Path(where)
    try:
        return name, pkgutil.resolve_name(where)
    except (ImportError, AttributeError) as error:
        raise SettingsError(f"cannot import {where} ({error}); is it on PYTHONPATH?") from error
