"""Random views of labelled and composited people, for the parser to learn from."""

import cv2
import numpy as np

from facesketch.faces import parser
from facesketch.faces.frame import Transform
from facesketch.faces.morph import pixel_grid
from facesketch.faces.parser import FEATURES, HEAD, WHOLE_BODY, Region, parser_input, skin_level
from facesketch.fine_tuning import augment
from facesketch.fine_tuning.augment import badly_exposed
from facesketch.inputs.images import to_bytes, to_grey
from training import compositing, labelled_people
from training.compositing import backdrop, cloth, over
from training.labelled_people import ANYTHING, BACKGROUND, PERSON, bits

SIDE = 160  # pixels of a crop
_GRID = pixel_grid(SIDE, SIDE)
_SKIN = bits(Region.FACE, Region.BODY, Region.LIPS, Region.BROWS)


class Examples:
    """Random views of the labelled people: inputs for the parser, and labels at half their size."""

    def __init__(self, data, faces):
        self.rng = np.random.default_rng()
        self.portraits = labelled_people.of_set(data, faces, "celebamask")
        self.lfw, self.fs2k = (labelled_people.of_set(data, faces, s) for s in ("lfw", "fs2k"))
        self.full_length, self.scenes = labelled_people.of_scenes(data)
        rare = [one.share_of(Region.HAT) + one.share_of(Region.GLASSES) for one in self.portraits]
        self.portraits += 2 * [one for one, s in zip(self.portraits, rare, strict=True) if s > 0.01]

    def batch(self):
        kinds = [(self.portraits, HEAD)] * 7 + [(self.portraits, FEATURES)] * 2
        kinds += [(self.lfw, HEAD)] * 2 + [(self.fs2k, HEAD)]
        kinds += [(self.pick([self.full_length, self.full_length, self.fs2k]), WHOLE_BODY)]
        made = [self.real(self.pick(people), view) for people, view in kinds]
        return made + [self.composite(self.pick([WHOLE_BODY] * 5 + [HEAD])) for _ in range(3)]

    def pick(self, some):
        return some[self.rng.integers(len(some))]

    def random_placement(self, view, down):
        """From eye distances to a crop whose middle is about `down` below the eyes."""
        rng, size = self.rng, view.eye_distance
        turn = rng.normal(0, 4 if view is WHOLE_BODY else 9)
        matrix = cv2.getRotationMatrix2D((0, 0), turn, size * np.exp(rng.normal(0, 0.08)))
        matrix[:, 0] *= rng.choice([-1, 1])
        matrix[:, 2] = SIDE / 2 - np.array([0, down * size]) + rng.normal(0, SIDE * 0.07, 2)
        return Transform(matrix)

    def cropped(self, person, to_view):
        """The person's photo and label in a crop. Outside the photo, the label is 0."""
        onto = parser.upright(person.eyes).then(to_view)
        label = cv2.warpAffine(person.label, onto.matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST)
        return onto.warp(person.photo, (SIDE, SIDE)) / np.float32(255), label

    def real(self, person, view):
        rng = self.rng
        lower = {WHOLE_BODY: rng.uniform(2, 5), HEAD: rng.uniform(-0.3, 1.2), FEATURES: 0.55}
        has_regions = person.share_of(Region.FACE) > 0  # such portraits end just under the chin
        to_view = self.random_placement(view, 0.3 if has_regions else lower[view])
        photo, label = self.cropped(person, to_view)
        if has_regions:
            photo, label = self.recoloured(photo, label)
        if view is not FEATURES and rng.random() < (0.5 if view is WHOLE_BODY else 0.22):
            alpha = self.cut_out(label)
            photo = over(self.surroundings(to_view), photo, alpha)
            label = np.where((alpha < 0.05) & (label > 0), BACKGROUND, label)
        return self.finished(photo, label, to_view)

    def recoloured(self, photo, label):
        """Sometimes with darker skin, white hair or a headscarf, all of which the set lacks."""
        rng, dice = self.rng, self.rng.random()
        if rng.random() < 0.15:
            skin = cv2.GaussianBlur(np.float32(label & _SKIN > 0), (0, 0), 1)
            brown = 1 - np.float32(rng.uniform(0.4, 1) * np.array([0.6, 0.66, 0.68]))
            photo = over(photo, photo * brown, skin)
        if dice < 0.06:
            hair = cv2.GaussianBlur(np.float32(label == bits(Region.HAIR)), (0, 0), 0.8)
            white = to_grey(photo).clip(0)[..., None] ** rng.uniform(0.12, 0.4)
            photo = over(photo, white * np.float32([1, 0.97, rng.uniform(0.8, 1)]), hair)
        elif dice < 0.1:
            photo, wrapped = compositing.with_headscarf(rng, self.scenes, photo, label)
            label = np.where(label, wrapped, 0)
        return photo, label

    def cut_out(self, label):
        person = (label > 0) & (label & BACKGROUND == 0)
        return cv2.GaussianBlur(np.float32(person), (0, 0), self.rng.uniform(0.4, 1))

    def figure(self, to_view):
        """A real head and collar on a painted body: its image, alpha and label."""
        rng, person = self.rng, self.pick(self.lfw)
        photo, label = self.cropped(person, to_view)
        figure = compositing.Figure(rng, label.shape, to_view)
        across, down = cv2.split(cv2.transform(_GRID, to_view.inverse.matrix))
        top = cloth(rng, self.scenes, label.shape)
        chest = (label == PERSON) & (down > 2.6)
        if chest.any() and rng.random() < 0.6:  # the real clothes go on down
            top = np.broadcast_to(np.median(photo[chest], axis=0), photo.shape)
            row = photo[chest.sum(axis=1).argmax()]
            top = over(top, row, np.float32(np.abs(across) < rng.uniform(0, 1.5)))
        skin = skin_level(person.photo, person.eyes) / 255 * rng.uniform(0.7, 1)
        figure.dress(top, cloth(rng, self.scenes, label.shape), skin)
        head = self.cut_out(label) * np.clip((3.1 - down) / 0.6, 0, 1)
        head *= np.where((down > 1.1) & (np.abs(across) > 1.1), figure.alpha, 1)
        image = over(figure.image, photo, np.where(figure.alpha > 0, head, np.ceil(head)))
        alpha = np.maximum(figure.alpha, head)
        return image, alpha, np.select([head > 0.1, alpha > 0.5], [PERSON, figure.label], 0)

    def surroundings(self, to_view, crowded=0.2):
        """A backdrop, sometimes with a neighbour in front of it."""
        wall = backdrop(self.rng, self.scenes, (SIDE, SIDE))
        if self.rng.random() > crowded:
            return wall
        aside = self.rng.choice([-1, 1]) * self.rng.uniform(2.8, 6.5), self.rng.normal(0, 1)
        return over(wall, *self.figure(Transform.shift(*aside).then(to_view))[:2])

    def composite(self, view):
        rng = self.rng
        to_view = self.random_placement(
            view, self.pick([3, 4, 5, 5, 8, 14]) if view is WHOLE_BODY else rng.uniform(1, 2)
        )
        image, alpha, label = self.figure(to_view)
        photo = over(self.surroundings(to_view, crowded=0.35), image, alpha)
        label = np.where(alpha > 0.5, np.where(label, label, PERSON), BACKGROUND).astype("u2")
        sway = augment.smooth_noise(rng, (SIDE, SIDE, 2), rng.integers(6, 22)) * rng.uniform(0, 1.2)
        lookup = _GRID + sway
        photo = cv2.remap(photo.astype("f4"), lookup, None, cv2.INTER_LINEAR, None, 1)
        label = cv2.remap(label, lookup, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
        if rng.random() < 0.5:  # the picture ends inside the crop
            left, right, bottom = rng.integers(0, SIDE // 3, 3)
            label[:, :left] = label[:, SIDE - right :] = label[SIDE - bottom :] = 0
        return self.finished(photo, label, to_view)

    def finished(self, photo, label, to_view):
        """The network's input, after random light, and its label. A 0 there allows any region."""
        rng, photo = self.rng, photo.astype(np.float32).clip(0, 1)
        if rng.random() < 0.2:
            photo = augment.relight(rng, photo, 0.7)
        photo = to_bytes(255 * (badly_exposed(rng, photo) if rng.random() < 0.7 else photo))
        eyes = to_view(np.array([[-0.5, 0], [0.5, 0]]))
        skin = skin_level(photo, eyes[np.argsort(eyes[:, 0])]).mean() * np.exp(rng.normal(0, 0.08))
        if eyes[0, 1] < 0:  # the face is above the crop
            skin = rng.uniform(70, 200)
        inside = np.float32(label > 0)
        planes = parser_input(photo, inside, max(skin, 20), eyes.mean(axis=0), to_view.scale)
        row, column = rng.integers(2, size=2)
        return planes, np.where(label, label, ANYTHING)[row::2, column::2]
