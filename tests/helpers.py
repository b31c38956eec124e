import io
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import contextmanager
from pathlib import Path

import nistitl
import numpy as np
import openpyxl
from PIL import Image, ImageCms, ImageDraw

from facesketch import assets
from facesketch.faces.frame import EYES, Transform

PHOTOS = sorted(assets.STARTER_PHOTOS.glob("*.jpg"))
SKETCHES = sorted(assets.STARTER_SKETCHES.glob("*.jpg"))
_OLD = Path(__file__).parent / "fixtures/faces-v1"
# The first release's starter faces, by number. The stored styles and galleries are of these.
OLD_PHOTOS, OLD_SKETCHES = (
    {int(file.stem[-2:]): file for file in _OLD.glob(f"{kind}-*")} for kind in ("photo", "sketch")
)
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


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def document(kind, *pages, **options):
    """A TIFF or PDF of these pages."""
    first, *others = (page.copy() for page in pages)
    return encoded(first, kind, save_all=True, append_images=others, **options)


def cover_page():
    page = Image.new("L", (425, 550), 255)
    ImageDraw.Draw(page).text((40, 40), "FAX\nTo: Records\nPages: 2", 0, font_size=24)
    return page


def transaction(*pictures, person=None, domain=None, booking="TCN0000001"):
    """An ANSI/NIST-ITL file, as nistitl writes it. A picture is its bytes and its fields."""
    message = nistitl.Message()
    message[0].TOT, message[0].TCN = "CAR", booking
    if domain:
        message[0].DOM = [[domain, "1"]]
    records = [(2, person or {})]
    records += [(10, {3: "FACE", 11: "JPEGB", **own, 999: image}) for image, own in pictures]
    for place, (kind, fields) in enumerate(records):
        record = nistitl.AsciiRecord(kind)
        record.IDC = place
        for number, value in fields.items():
            setattr(record, f"_{number}", value)
        message += record
    return message.NIST


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for cells in sheets:
        sheet = book.create_sheet()
        for row in cells:
            sheet.append(row)
    return book


def xlsx(book, old=b"", new=b""):
    """The workbook's file, with `old` replaced in its first sheet's XML."""
    saved, changed = io.BytesIO(), io.BytesIO()
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new) if "sheet1" in name else content)
    return changed.getvalue()


def in_hdr(image, transfer):
    """The 0 to 1 signal of an sRGB image in BT.2020, by PQ (16) or HLG (18), as BT.2408 maps it."""
    srgb = np.asarray(image) / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * linear @ np.transpose(to_2020)
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    luminance = (nits @ [0.2627, 0.6780, 0.0593])[..., None] / 1000 + 1e-9
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def hdr_heic(image, transfer=16):
    import pillow_heif

    deep, buffer = np.rint(in_hdr(image, transfer) * 65535).astype(np.uint16), io.BytesIO()
    colour = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    pillow_heif.encode(
        "RGB;16", image.size, deep.tobytes(), buffer, quality=70, full_range_flag=1, **colour
    )
    return buffer.getvalue()


def with_text_for_resolution_unit(image):
    """A JPEG stored sideways, whose EXIF has text where a number belongs."""
    entries = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack("<HHI4s", 296, 2, 3, b"in")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    return encoded(image.rotate(90, expand=True), "JPEG", exif=exif, quality=95)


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
