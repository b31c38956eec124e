import struct
import subprocess
import sys
import zlib
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageCms

from facesketch import assets
from facesketch.faces.frame import EYES, Transform

PHOTOS = sorted(assets.STARTER_PHOTOS.glob("*.jpg"))
SKETCHES = sorted(assets.STARTER_SKETCHES.glob("*.jpg"))
PHOTO_EYES = Transform.resize(2)(EYES)
COMMAND = [sys.executable, "-m", "facesketch"]
# What a camera does to the upright picture before it stores each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def framed(path):
    return np.asarray(Image.open(path).resize((200, 250), Image.Resampling.BOX))


def difference(a, b):
    """The mean absolute difference of two images, in grey levels."""
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def group_photo():
    """Starter face 3 at full size on the left, and face 4 at 70% on the right."""
    page = Image.new("RGB", (800, 500), "lightgrey")
    page.paste(Image.open(PHOTOS[2]), (0, 0))
    page.paste(Image.open(PHOTOS[3]).resize((280, 350)), (470, 120))
    return page


def swapping_profile():
    """A colour profile under which red and blue change places."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")


def png_claiming(width, height):
    """A few bytes whose header promises a huge image."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(99)))


def bytes_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mates(result):
    """The starter numbers of a search's candidates, from their sources."""
    return [candidate.source[-6:-4] for candidate in result]


@contextmanager
def serving(*arguments):
    """A real server on a free loopback port. Yields the address that it printed."""
    command = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
