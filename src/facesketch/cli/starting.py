"""`demo` and `serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facesketch.cli.console import print_message, working
from facesketch.cli.options import existing


def demo(
    out: Annotated[Path, Option("--out", "-o", help="The folder to write to.")] = Path("demo"),
) -> None:
    """Try sketching, photo synthesis and search on faces of nobody, and write a picture of it."""
    from facesketch.gallery.starter import demonstration
    from facesketch.inputs.images import encode_image
    from facesketch.outputs import origin_of, write_beside

    with working():
        picture, first = demonstration()
        shown = write_beside(out / "demo.png", encode_image(picture), origin_of("demo"))
    print_message(f"{sum(first)} of {len(first)} sketches found their own photo first. See {shown}")


def serve(
    gallery: Annotated[Path | None, Argument(help="By default, the starter faces.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    styles: Annotated[
        Path | None, Option(help="A folder of .style files; by default, in your data folder.")
    ] = None,
    host: Annotated[str, Option(help="Any other address sends faces unencrypted.")] = "127.0.0.1",
) -> None:
    """Open a web page for drawing, enrolling and searching."""
    from facesketch.gallery.database import holds_gallery
    from facesketch.web.server import run

    if gallery and holds_gallery(gallery):
        # A gallery from an earlier release is brought up to date here, where progress can be seen.
        with working(), existing(gallery) as opened:
            opened.prepare()
    run(gallery, styles, host, port, announce=lambda address: print(address, flush=True))
