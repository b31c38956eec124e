"""Opening a matcher's file, of either kind."""

from functools import cache
from typing import cast

from facesketch import archive, assets
from facesketch.files import PathLike
from facesketch.recognition.fused_matcher import BUILT_IN, FusedMatcher
from facesketch.recognition.matcher import Matcher


def matcher_from_bytes(content: bytes, name: str) -> Matcher:
    info, arrays = archive.unpack(content, name, "matcher", "style matcher")
    if info["kind"] == FusedMatcher.KIND:
        matcher: Matcher = FusedMatcher.unpack(info, arrays)
    else:
        # Imported here, since synthesis brings in Numba, which most searches never need.
        from facesketch.recognition.synthesis_matcher import SynthesisMatcher

        matcher = SynthesisMatcher.unpack(info, arrays)
    matcher.content = content  # a later release may pack it otherwise
    return matcher


@cache
def builtin_matcher() -> FusedMatcher:
    return cast(FusedMatcher, load_matcher(assets.FOLDER / "matcher.safetensors"))


def successor(matcher: Matcher) -> Matcher:
    """What a gallery that stored `matcher` should use now: built-in ones follow the release."""
    return builtin_matcher() if matcher.description == BUILT_IN else matcher


def load_matcher(path: PathLike) -> Matcher:
    """Open a saved matcher. Raises `StyleError` if it is missing, damaged or too new."""
    return matcher_from_bytes(archive.read(path), str(path))
