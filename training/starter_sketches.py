"""Rebuild `assets/starter/sketches`, and what the built-in style learns from them.

Each sketch is the pencil look's drawing of a starter photo. None of it is from a research set.
"""

from facesketch import archive, assets
from facesketch.faces.frame import WIDTH
from facesketch.files import write_whole
from facesketch.inputs.images import encode_image
from facesketch.portrait.photos.studio import learn_studio
from facesketch.style.style import Style


def main():
    size = WIDTH * assets.STARTER_SKETCH_SCALE
    for path in sorted(assets.STARTER_PHOTOS.glob("*.jpg")):
        sketch = Style.builtin().sketch(path, aligned=True, size=size)
        write_whole(assets.STARTER_SKETCHES / path.name, encode_image(sketch, ".jpg", quality=80))
    Style.builtin.cache_clear()
    style = Style.builtin()
    learn_studio(style.directions["photo"])
    write_whole(assets.STARTER_LEARNT, archive.pack("learnt", {}, style.learnt()))


if __name__ == "__main__":
    main()
