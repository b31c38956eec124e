"""Decoding text whose encoding is not stated."""

# What Excel and booking systems write in English and in western Europe. Left to choose among all
# code pages, the library takes a short list of names for Baltic or Arabic text as often as not.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# How odd the library may find a text. Its default of 0.2 refuses some short tables of names, and
# from 0.5 it reads Chinese code pages as Windows-1252.
_MOST_MESS = 0.35


def decode_text(content: bytes) -> str | None:
    """The text of UTF-8, UTF-16 or Windows-1252 bytes, or None if they are none of these."""
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=_ENCODINGS, threshold=_MOST_MESS).best()
    return None if best is None else str(best)
