"""Rebuild `assets/starter/sketches`, and what the built-in style learns from them.

Each sketch is the guide's drawing of a starter photo, as a studio artist's would be, in the pencil
look's strokes. None of it is from a research set.
"""

from facesketch import archive, assets
from facesketch.faces.face import Choice
from facesketch.faces.frame import HEIGHT, WIDTH, Transform
from facesketch.faces.regions import Person
from facesketch.files import write_whole
from facesketch.inputs.images import encode_image
from facesketch.portrait.drafting import draft
from facesketch.portrait.framing import Scene
from facesketch.portrait.guided import Guided
from facesketch.portrait.heads import Hand
from facesketch.portrait.looks.pencil import Pencil
from facesketch.portrait.photos.studio import learn_studio
from facesketch.style.style import Style
from facesketch.synthesis.direction import Request


def main():
    direction, scale = Style.builtin().directions["sketch"], assets.STARTER_SKETCH_SCALE
    # With no texture, nothing of the present starter sketches reaches the new ones.
    hand = Hand(direction, Guided(texture=0), Request(), lambda _: direction.sketches)
    for path in sorted(assets.STARTER_PHOTOS.glob("*.jpg")):
        face, size = Choice(aligned=True).only(path), (WIDTH * scale, HEIGHT * scale)
        scene = Scene([Person(face)], face.transform.then(Transform.resize(scale)), size)
        sketch = Pencil().draw(hand.over(draft(scene), scene), size)
        write_whole(assets.STARTER_SKETCHES / path.name, encode_image(sketch, ".jpg", quality=80))
    Style.builtin.cache_clear()
    style = Style.builtin()
    learn_studio(style.directions["photo"])
    write_whole(assets.STARTER_LEARNT, archive.pack("learnt", {}, style.learnt()))


if __name__ == "__main__":
    main()
