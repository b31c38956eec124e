"""`data`, `compare` and `evaluate`."""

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
    import numpy as np

    from facesketch.evaluation import metrics
    from facesketch.execution.executor import Threads
    from facesketch.faces.pairing import pair_files
    from facesketch.inputs.listing import list_files, list_images

    def shown(name: object, values: Any) -> None:
        print_line(
            "  ".join(
                [*(f"{m} {v:.4f}" for m, v in zip(metrics.METRICS, values, strict=True)), str(name)]
            )
        )

    with working() as failures:
        pairs = [(results, references)]
        if references.is_dir():
            listing = list_files(results)
            print_passed_over(listing.passed_over, list_passed_over)
            files = listing.files
            roots = results if results.is_dir() else results.parent, references
            pairs = pair_files(files, list_images(references), roots).pairs
            paired = {result for result, _ in pairs}
            failures.extend(
                f"{one}: no one reference has its name" for one in files if one not in paired
            )
        elif results.is_dir():
            raise SettingsError(f"{results} is a folder, so {references} must be one too")
        done = []
        for pair, scores in Threads().attempt(lambda two: metrics.compare(*two), pairs, "Scoring"):
            if isinstance(scores, FacesketchError):
                failures.add(scores)
                continue
            done.append(list(scores.values()))
            if as_json:
                print_json({"input": str(pair[0]), **scores})
            else:
                shown(pair[0], done[-1])
        if len(done) > 1 and not as_json:
            shown(f"mean of {len(done)}", np.mean(done, axis=0))


def evaluate(
    protocol: Annotated[str, Argument(help="wang-tang, zhou, synthesis or search.")],
    out: Annotated[Path, Option("--out", "-o", help="The folder for the report.")],
    data: Annotated[Path | None, Option(help="By default, where the data command puts it.")] = None,
    results: Annotated[
        list[str] | None,
        Option(metavar="NAME=DIR", help="Your own method's outputs, or NAME=module:function."),
    ] = None,
    recogniser: options.RecogniserFile = None,
    overwrite: Overwrite = False,
    cluster: options.ClusterAddress = None,
) -> None:
    """Rerun a paper's experiments, and set our figures beside theirs."""
    from facesketch.evaluation.download import default_folder
    from facesketch.evaluation.evaluate import evaluate

    entrants = dict(map(_entrant, results or []))
    with working():
        evaluate(
            protocol,
            data or default_folder(),
            out,
            entrants,
            options.cluster_at(cluster),
            recogniser,
            overwrite=overwrite,
        )
    print_message(f"Wrote {out / 'report.html'} and {out / 'results.csv'}")


def _entrant(text: str) -> tuple[str, Any]:
    import pkgutil
    import re

    name, _, where = text.partition("=")
    if not (name and where):
        raise SettingsError(f"--results takes NAME=DIR, not {text!r}")
    if Path(where).is_dir() or not re.fullmatch(r"[\w.]{2,}:\w+", where):
        return name, Path(where)
    try:
        return name, pkgutil.resolve_name(where)
    except (ImportError, AttributeError) as error:
        raise SettingsError(f"cannot import {where} ({error}); is it on PYTHONPATH?") from error
