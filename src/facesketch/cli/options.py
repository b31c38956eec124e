"""Arguments and options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facesketch.errors import SettingsError

if TYPE_CHECKING:
    from facesketch.execution.executor import Executor
    from facesketch.gallery.gallery import Gallery
    from facesketch.recognition.matcher import Matcher

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT...", help="Image files or folders.", readable=False)
]
GalleryFolder = Annotated[Path, Argument(metavar="GALLERY", help="The gallery's folder.")]
Photos = Annotated[Path, Argument(help="A folder of photos.")]
Sketches = Annotated[Path, Argument(help="A folder of their sketches, under matching names.")]
PairsTable = Annotated[
    Path | None, Option("--pairs", help="A table with the columns photo and sketch.")
]
Aligned = Annotated[bool, Option("--aligned", help="The images are already in the 200×250 frame.")]
Eyes = Annotated[
    str | None, Option(metavar="X1,Y1,X2,Y2", help="The eyes in pixels, the left one first.")
]
FaceNumber = Annotated[int | None, Option(min=1, help="Which of several faces; 1 is the largest.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
ClusterAddress = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler.")
]
SearchStyle = Annotated[
    Path | None, Option("--style", help="Search as Wang and Tang do, with this style.")
]
Strategy = Annotated[
    str | None,
    Option(help="sketch: the photos become sketches. photo: the query becomes a photo."),
]
MatcherFile = Annotated[Path | None, Option("--matcher", help="A matcher from fit-matcher.")]
RecogniserFile = Annotated[
    Path | None,
    Option(
        "--recogniser", metavar="MODEL.onnx", help="Add your own face recogniser to the matcher."
    ),
]


def cluster_at(address: str | None) -> Executor | None:
    if not address:
        return None
    from facesketch.execution.cluster import Cluster

    return Cluster(address)


def matcher_from(
    style: Path | None, strategy: str | None, file: Path | None, recogniser: Path | None
) -> Matcher | None:
    if (style and file) or (strategy and not style):
        raise SettingsError("give --style, with or without --strategy, or else --matcher")
    import facesketch as fs

    matcher: Matcher | None = fs.load_matcher(file) if file else None
    if style:
        matcher = fs.Style.load(style).matcher(strategy)
    return fs.with_recogniser(recogniser, matcher) if recogniser else matcher


def existing(folder: Path) -> Gallery:
    from facesketch.gallery.gallery import Gallery

    return Gallery(folder, create=False)
