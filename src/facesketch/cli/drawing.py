"""`sketch`, `photo` and `align`."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from facesketch.cli import options
from facesketch.cli.console import (
    ListPassedOver,
    Overwrite,
    print_json,
    print_message,
    print_passed_over,
    working,
)
from facesketch.errors import FacesketchError, SettingsError

if TYPE_CHECKING:
    from facesketch.inputs.listing import Listing
    from facesketch.style.batch import Job, Replacing
    from facesketch.synthesis.direction import Method

OnSheet = partial(Option, rich_help_panel="The sheet")
Setting = partial(Option, rich_help_panel="The method's settings")


def _command(to: str, summary: str) -> Callable[..., None]:
    """Make the `sketch` or the `photo` command. They differ only in the options that help shows."""
    of_sketch = partial(Option, hidden=to != "sketch")
    of_photo = partial(Option, hidden=to != "photo")

    def draw(
        inputs: options.Inputs,
        out: Annotated[
            Path | None, Option("--out", "-o", help="A file, or for several images a folder.")
        ] = None,
        style: Annotated[Path | None, Option(help="A style from train.")] = None,
        method: Annotated[str, Option(help="guided, mwf, mrf, lle or eigen.")] = "guided",
        stitch: Annotated[str | None, Option(help="cut or average.")] = None,
        aligned: options.Aligned = False,
        eyes: options.Eyes = None,
        face: Annotated[
            str | None, Option(metavar="N|all", help="Which of several faces; 1 is the largest.")
        ] = None,
        look: Annotated[str | None, of_sketch(help="pencil, ink, line or colour.")] = None,
        mask: Annotated[
            Path | None, of_sketch(help="An image that is white, or opaque, on what to draw.")
        ] = None,
        skin: Annotated[
            int | None, of_photo(metavar="1..10", help="A step of the Monk Skin Tone scale.")
        ] = None,
        hair: Annotated[
            str | None, of_photo(metavar="NAME", help="A hair colour, such as black or blond.")
        ] = None,
        framing: Annotated[
            str, Option(help="head, or original for everybody in their place.")
        ] = "head",
        size: Annotated[
            str | None, OnSheet(metavar="W|WxH|print", help="In pixels; print is 1200x1500.")
        ] = None,
        paper: Annotated[
            str | None, OnSheet(help="A2 to A6, Letter, Legal, Tabloid or WxHmm.")
        ] = None,
        margin: Annotated[float | None, OnSheet(help="Of the paper, in millimetres.")] = None,
        dpi: Annotated[float | None, OnSheet(help="Pixels to an inch; 300 on paper.")] = None,
        transparent: Annotated[
            bool, OnSheet("--transparent", help="No paper behind the marks.", hidden=to != "sketch")
        ] = False,
        file_format: Annotated[
            str | None, OnSheet("--format", help="png, jpg, webp, pdf or svg, unless -o says.")
        ] = None,
        grey: Annotated[bool, Option("--grey", help="Work in grey.")] = False,
        skip_existing: Annotated[
            bool, Option("--skip-existing", help="Carry on after an interrupted run.")
        ] = False,
        overwrite: Overwrite = False,
        list_passed_over: ListPassedOver = False,
        cluster: options.ClusterAddress = None,
        layers: Annotated[
            str | None, Setting(help="SIZE:OVERLAP:RADIUS for each, finest first: 10:5:8,20:5:5.")
        ] = None,
        pose: Annotated[bool, Setting("--pose", help="Zhou's wider windows, ±20.")] = False,
        candidates: Annotated[int | None, Setting(help="K, the patches kept for a node.")] = None,
        iterations: Annotated[int | None, Setting(help="Of the solver.")] = None,
        estimate: Annotated[str | None, Setting(help="mrf: map or mmse.")] = None,
        sigma_e: Annotated[float | None, Setting(help="mrf: the evidence's spread.")] = None,
        sigma_c: Annotated[float | None, Setting(help="mrf: the overlaps' spread.")] = None,
        alpha: Annotated[float | None, Setting(help="mwf: the overlaps' weight.")] = None,
        consistency: Annotated[float | None, Setting(help="mwf: the coarse step's weight.")] = None,
        tolerance: Annotated[float | None, Setting(help="mwf: where the cascade stops.")] = None,
        ridge: Annotated[float | None, Setting(help="lle: steadies the weights.")] = None,
        energy: Annotated[float | None, Setting(help="eigen: the variance kept.")] = None,
        texture: Annotated[float | None, Setting(help="guided: the strokes' strength.")] = None,
    ) -> None:
        from facesketch.execution.executor import Threads
        from facesketch.faces.face import Choice
        from facesketch.inputs.listing import list_files
        from facesketch.portrait.sheet import check_format
        from facesketch.style.batch import Replacing, draw_file, run_jobs
        from facesketch.style.picture import Picture
        from facesketch.style.style import Style

        chosen = _method(
            method,
            layers,
            pose,
            candidates=candidates,
            iterations=iterations,
            estimate=estimate,
            sigma_e=sigma_e,
            sigma_c=sigma_c,
            alpha=alpha,
            consistency=consistency,
            tolerance=tolerance,
            ridge=ridge,
            energy=energy,
            texture=texture,
        )
        listing = list_files(inputs)
        files = listing.files
        choice = Choice.typed(aligned, eyes, face).for_images(len(files))
        if mask and len(files) > 1:
            raise SettingsError("a mask is for one image, but there are several")
        picture = Picture.of(
            to, method=chosen, stitch=stitch, grey=grey, framing=framing, **asdict(choice),
            size=size, paper=paper, margin=margin, dpi=dpi, transparent=transparent,
            look=look, mask=mask, skin=skin, hair=hair,
        )  # fmt: skip
        suffix = check_format(f".{(file_format or 'png').lstrip('.')}", picture.formats)
        single = len(files) == 1 and files == inputs and not inputs[0].is_dir()
        replacing = Replacing.ANYTHING if overwrite else Replacing.OWN
        if out is None:
            out = Path(f"{files[0].stem}-{to}{suffix}" if single else f"facesketch-{to}")
            if not (overwrite or skip_existing):
                replacing = Replacing.NOTHING
            jobs = _planned(to, listing, out, single, replacing, suffix)
        else:
            named = single and bool(out.suffix) and not out.is_dir()
            if named and check_format(out.suffix, picture.formats) != suffix and file_format:
                raise SettingsError(f"{out} is not a {suffix} file; give the format only once")
            jobs = _planned(to, listing, out, named, replacing, suffix, exact=named)
        if mask and mask.exists() and jobs[0].output.exists() and mask.samefile(jobs[0].output):
            raise SettingsError(f"{mask} is the mask; choose another name for the output")
        wanted = [job for job in jobs if not (skip_existing and job.done)]
        with working() as failures:
            work = partial(draw_file, Style.load(style) if style else Style.builtin(), picture)
            executor = options.cluster_at(cluster) or Threads()
            printed = set()
            for _, made in run_jobs(work, wanted, executor, "Drawing"):
                if isinstance(made, FacesketchError):
                    failures.add(made)
                    continue
                for remark in made.remarks:
                    if remark not in printed:
                        printed.add(remark)
                        print_message(remark)
            if written := len(wanted) - failures.count:
                print_message(f"Wrote {jobs[0].output}" if single else f"Wrote {written} to {out}")
            if len(wanted) < len(jobs):
                print_message(f"Skipped {len(jobs) - len(wanted)} that an earlier run had drawn.")
            print_passed_over(listing.passed_over, list_passed_over)

    draw.__name__, draw.__doc__ = to, summary
    return draw


sketch = _command("sketch", "Draw the sketch of each photo.")
photo = _command("photo", "Make a synthetic photo of each sketch.")


def _method(name: str, layers: str | None, pose: bool, **given: Any) -> Method:
    from facesketch.portrait.methods import method_for
    from facesketch.synthesis.grid import Layer
    from facesketch.synthesis.mwf import POSE_RADIUS

    settings = {key: value for key, value in given.items() if value is not None}
    if layers:
        parts = [text.split(":") for text in layers.split(",")]
        if not all(len(part) == 3 and all(map(str.isdecimal, part)) for part in parts):
            raise SettingsError(f"--layers looks like 10:5:8,20:5:5, not {layers!r}")
        settings["layers"] = tuple(Layer(*map(int, part)) for part in parts)
    method = method_for(name, **settings)
    if pose:
        wider = tuple(replace(layer, radius=POSE_RADIUS) for layer in getattr(method, "layers", ()))
        method = method_for(method, layers=wider)
    return method


def _planned(
    command: str,
    listing: Listing,
    out: Path,
    is_file: bool,
    replacing: Replacing,
    suffix: str = ".png",
    exact: bool = False,
) -> list[Job]:
    """The jobs, for outputs at `out` or in it. An `exact` name is refused if it is taken."""
    from facesketch.style.batch import mirrored, plan_jobs

    if not is_file and out.is_file():
        raise SettingsError(f"{out} is a file, but several images need a folder")
    if is_file:
        listing.files[0].stat()  # a missing input is the error to tell, before a taken output
    wanted = {listing.files[0]: out} if is_file else mirrored(listing, out, suffix)
    jobs = plan_jobs(command, wanted, replacing, exact)
    for job in jobs:
        if job.output != wanted[job.file]:
            print_message(f"{job.file}: {wanted[job.file]} is taken, so it goes to {job.output}")
    return jobs


def align(
    inputs: options.Inputs,
    out: Annotated[Path, Option("--out", "-o", help="The folder to write to.")],
    eyes: options.Eyes = None,
    face: options.FaceNumber = None,
    overwrite: Overwrite = False,
    list_passed_over: ListPassedOver = False,
    as_json: options.Json = False,
) -> None:
    """Find each face, and write it in the papers' 200×250 frame."""
    from facesketch.execution.executor import Threads
    from facesketch.faces.face import Choice
    from facesketch.inputs.listing import list_files
    from facesketch.style.batch import Replacing, align_file, run_jobs

    listing = list_files(inputs)
    work = partial(align_file, Choice.typed(False, eyes, face).for_images(len(listing.files)))
    replacing = Replacing.ANYTHING if overwrite else Replacing.OWN
    jobs = _planned("align", listing, out, False, replacing)
    with working() as failures:
        for job, made in run_jobs(work, jobs, Threads(), "Aligning"):
            if isinstance(made, FacesketchError):
                failures.add(made)
                continue
            for remark in made.remarks:
                print_message(remark)
            if as_json:
                print_json({"input": str(job.file), **made.found, "output": str(job.output)})
        print_message(f"Wrote {len(jobs) - failures.count} to {out}")
        print_passed_over(listing.passed_over, list_passed_over)
