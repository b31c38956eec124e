"""`train` and `fit-matcher`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from facesketch.cli import options
from facesketch.cli.console import (
    ListPassedOver,
    Overwrite,
    print_message,
    print_passed_over,
    working,
)
from facesketch.errors import SettingsError

Out = Annotated[Path, Option("--out", "-o", help="The file to write.")]


def _checked_origin(command: str, photos: Path, sketches: Path, out: Path, overwrite: bool) -> str:
    """Check `out` before the long work. The same two folders count as the same input."""
    from facesketch.inputs.listing import SUFFIXES
    from facesketch.outputs import check_output, origin_of

    if out.is_dir() or out.suffix.lower() in {*SUFFIXES, ".csv", ".xlsx"}:
        raise SettingsError(
            f"{out} names a folder, an image or a table; try a name like mine.style"
        )
    origin = origin_of(command, os.path.realpath(photos), os.path.realpath(sketches))
    check_output(out, origin, overwrite=overwrite)
    return origin


def train(
    photos: options.Photos,
    sketches: options.Sketches,
    out: Out,
    aligned: options.Aligned = False,
    pairs: options.PairsTable = None,
    strategy: options.Strategy = None,
    classifier: Annotated[
        str,
        Option(
            help="For search: rs-lda, pca, bayes, fisherface, null-space-lda, dual-space-lda, "
            "kernel, or none."
        ),
    ] = "rs-lda",
    method: Annotated[str, Option(help="The synthesis that search uses.")] = "mrf",
    fit_search: Annotated[
        bool,
        Option("--fit-search", help="Fit the search now, and not when a gallery first uses it."),
    ] = False,
    fine_tune: Annotated[
        int, Option(metavar="STEPS", min=0, help="Tune the guide to this artist; needs PyTorch.")
    ] = 0,
    overwrite: Overwrite = False,
    list_passed_over: ListPassedOver = False,
) -> None:
    """Learn an artist's style from pairs of photos and sketches."""
    from facesketch.inputs.images import encode_image
    from facesketch.outputs import write_beside, write_output
    from facesketch.style.preview import preview
    from facesketch.style.style import Style

    origin = _checked_origin("train", photos, sketches, out, overwrite)
    if fine_tune:
        from facesketch.fine_tuning.tune import fine_tune as tune
    with working() as failures:
        style = Style.train(
            photos,
            sketches,
            aligned=aligned,
            pairs=pairs,
            strategy=strategy,
            classifier=None if classifier == "none" else classifier,
            method=method,
        )
        failures.count += len(style.skipped)
        if fine_tune:
            tune(style, fine_tune)
        if fit_search:
            style.fit_search()
        print_passed_over(style.passed_over, list_passed_over)
        write_output(out, style.to_bytes(), origin, overwrite=overwrite, private=True)
        print_message(f"Wrote {out}, from {len(style)} pairs ({len(style.skipped)} left out).")
        if style.matchers and not fit_search:
            print_message("Its search is fitted when a gallery first uses it; see --fit-search.")
        if len(style) > 1:
            shown = out.with_name(f"{out.name}.preview.png")
            shown = write_beside(shown, encode_image(preview(style)), origin, overwrite=overwrite)
            print_message(f"{shown} shows a pair drawn from the others alone.")


def fit_matcher(
    photos: options.Photos,
    sketches: options.Sketches,
    out: Out,
    aligned: options.Aligned = False,
    pairs: options.PairsTable = None,
    overwrite: Overwrite = False,
    list_passed_over: ListPassedOver = False,
) -> None:
    """Fit the built-in matcher to your own pairs."""
    from facesketch.outputs import write_output
    from facesketch.style.matching import fit_matcher

    origin = _checked_origin("fit-matcher", photos, sketches, out, overwrite)
    with working() as failures:
        fitted = fit_matcher(
            photos,
            sketches,
            aligned=aligned,
            pairs=pairs,
            skipped=failures.add,
            passed_over=lambda files: print_passed_over(files, list_passed_over),
        )
        write_output(out, fitted.content, origin, overwrite=overwrite, private=True)
        print_message(f"Wrote {out}; use it with enroll --matcher.")
