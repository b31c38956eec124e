"""The container of styles and matchers: safetensors, with a kind, a version and a checksum."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from facesketch.errors import SettingsError, StyleError
from facesketch.files import PathLike

# Each kind of file has its own format version. A release reads every earlier one.
VERSIONS = {"style": 2, "style matcher": 1, "matcher": 2, "index": 1}
type Arrays = dict[str, np.ndarray]


def as_array(content: bytes) -> np.ndarray:
    return np.frombuffer(content, np.uint8)


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays, with each name put under `prefix`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `nest`: the arrays whose names are under `prefix`, without it."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def _checksum(arrays: Arrays) -> int:
    total = 0
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(
            array.data, zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        )
    return total


def pack(kind: str, info: Mapping[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps({"kind": kind, "version": VERSIONS[kind], **info})
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    arrays["info"] = as_array(text.encode())
    return safetensors.numpy.save({**arrays, "checksum": np.array([_checksum(arrays)], np.uint32)})


def unpack(content: bytes, name: str, *kinds: str) -> tuple[dict[str, Any], Arrays]:
    """The description and the arrays of a file that must be of one of `kinds`."""
    wanted = " or ".join(kinds)
    try:
        arrays = safetensors.numpy.load(content)
        info = json.loads(arrays["info"].tobytes())
        if info["version"] > VERSIONS.get(info["kind"], 0):
            raise StyleError("made by a newer facesketch; upgrade to open it", name)
        if arrays.pop("checksum")[0] != _checksum(arrays):
            raise StyleError("damaged (wrong checksum); restore it or train it again", name)
        if info["kind"] not in kinds:
            raise StyleError(f"a {info['kind']} file, where a {wanted} is needed", name)
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError, IndexError) as error:
        raise StyleError(f"damaged, or not a facesketch {wanted} file", name) from error
    return info, arrays


def read(path: PathLike) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise SettingsError(f"give the path of a file, not a {type(path).__name__}")
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise StyleError(str(error.strerror), path) from error
