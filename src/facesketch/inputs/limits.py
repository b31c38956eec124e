"""How large an input may be. Each limit is checked before the work that it bounds."""

from collections.abc import Iterable

from facesketch.errors import ImageError

MAX_FILE_BYTES = 2**31  # more than any image within the pixel limit needs
MAX_PIXELS = 200_000_000  # on one page
MAX_SIDE = 32_000  # pixels; OpenCV's warps hold a position in 15 bits
MAX_PAGES = 100
MAX_FILE_PIXELS = 400_000_000  # on all the pages of a file: a hundred faxed pages

MAX_RECORDS = 1000  # in a transaction, whose header counts the others in at most three digits
MAX_TEXT_BYTES = 1_000_000  # in the records of a transaction that are read, without their images

MAX_TABLE_BYTES = 300_000_000  # of a CSV file, or of a workbook once it is unzipped
MAX_ROWS = 1_048_576  # Excel's own limit
MAX_COLUMNS = 1000
MAX_CELLS = 30_000_000


def too_many_pixels(name: str) -> ImageError:
    return ImageError(f"over {MAX_PIXELS // 10**6} megapixels; scale it down first", name)


def check_size(name: str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels(name)
    if max(width, height) > MAX_SIDE:
        raise ImageError(
            f"{width}×{height} has a side over {MAX_SIDE:,} pixels; crop it or scale it down first",
            name,
        )


def check_page_count(name: str, count: int) -> None:
    if count > MAX_PAGES:
        raise ImageError(f"over {MAX_PAGES} pages; save the pages with faces on their own", name)


def check_pages(name: str, sizes: Iterable[tuple[int, int]]) -> int:
    """Check each page's width and height, and return the pixels on them all."""
    pixels = 0
    for width, height in sizes:
        check_size(name, width, height)
        pixels += width * height
    if pixels > MAX_FILE_PIXELS:
        raise ImageError(
            f"its pages hold over {MAX_FILE_PIXELS // 10**6} megapixels in all; save the "
            "pages with faces on their own",
            name,
        )
    return pixels
