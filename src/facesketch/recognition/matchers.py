"""Opening a matcher's file, of either kind."""

from facesketch import archive
from facesketch.files import PathLike
from facesketch.recognition.descriptor_matcher import DescriptorMatcher
from facesketch.recognition.matcher import Matcher
from facesketch.recognition.synthesis_matcher import SynthesisMatcher

_KINDS: dict[str, type[Matcher]] = {k.KIND: k for k in (DescriptorMatcher, SynthesisMatcher)}


def matcher_from_bytes(content: bytes, name: str) -> Matcher:
    return _KINDS[archive.unpack(content, name, *_KINDS)[0]["kind"]].read(content, name)


def load_matcher(path: PathLike) -> Matcher:
    return matcher_from_bytes(archive.read(path), str(path))
