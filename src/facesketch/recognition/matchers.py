"""Opening a matcher's file, of either kind."""

from facesketch import archive
from facesketch.files import PathLike
from facesketch.recognition.descriptor_matcher import DescriptorMatcher
from facesketch.recognition.matcher import Matcher


def matcher_from_bytes(content: bytes, name: str) -> Matcher:
    if archive.unpack(content, name, "matcher", "style matcher")[0]["kind"] == "matcher":
        return DescriptorMatcher.read(content, name)
    # Imported here, since synthesis brings in Numba, which most searches never need.
    from facesketch.recognition.synthesis_matcher import SynthesisMatcher

    return SynthesisMatcher.read(content, name)


def load_matcher(path: PathLike) -> Matcher:
    return matcher_from_bytes(archive.read(path), str(path))
