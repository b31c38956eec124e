"""Rebuild `assets/starter/sketches`.

Each sketch is the guide's drawing of a starter photo, as a studio artist's would be, in the pencil
look's strokes. None of it is from a research set.
"""

from dataclasses import replace

from facesketch import assets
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
from facesketch.style.style import Style
from facesketch.synthesis.direction import Request

TEXTURE = 1.9  # the strokes must still show in the frame, where the built-in style takes its grain


def main():
    direction, scale = Style.builtin().directions["sketch"], assets.STARTER_SKETCH_SCALE
    # With no texture, nothing of the present starter sketches reaches the new ones.
    hand = Hand(direction, Guided(texture=0), Request(), lambda _: direction.sketches)
    for path in sorted(assets.STARTER_PHOTOS.glob("*.jpg")):
        face, size = Choice(aligned=True).only(path), (WIDTH * scale, HEIGHT * scale)
        scene = Scene([Person(face)], face.transform.then(Transform.resize(scale)), size)
        sketch = Pencil().draw(replace(hand.over(draft(scene), scene), texture=TEXTURE), size)
        write_whole(assets.STARTER_SKETCHES / path.name, encode_image(sketch, ".jpg", quality=80))


if __name__ == "__main__":
    main()
