from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from helpers import PHOTO_EYES, PHOTOS, SKETCHES, difference, framed, group_photo
from PIL import Image
from safetensors.numpy import load_file

import facesketch as fs
from facesketch import assets
from facesketch.errors import FaceError, NoFaceError, SettingsError, SeveralFacesError
from facesketch.evaluation import conditions
from facesketch.faces.face import Choice
from facesketch.faces.frame import EYES, Transform
from facesketch.faces.morph import morph
from facesketch.faces.paper import stretch_contrast
from facesketch.inputs.images import read_image


def turned(angle, scale, shift):
    z = scale * np.exp(1j * np.radians(angle))
    return Transform(np.array([[z.real, -z.imag, shift[0]], [z.imag, z.real, shift[1]]]))


@pytest.mark.parametrize("seed", range(10))
def test_a_fit_recovers_any_similarity_and_inverts(seed):
    rng = np.random.default_rng(seed)
    truth = turned(rng.uniform(0, 360), rng.uniform(0.1, 9), rng.normal(0, 99, 2))
    points = rng.normal(0, 50, (rng.integers(2, 9), 2))
    fitted = Transform.fit(points, truth(points))
    assert fitted.matrix == pytest.approx(truth.matrix)
    assert fitted.then(fitted.inverse)(points) == pytest.approx(points)


@pytest.mark.parametrize("scale", [0.13, 0.5, 1, 2.2])
def test_a_warp_puts_a_spot_where_the_transform_says(scale):
    y, x = np.mgrid[:900, :900]
    spot = (255 * np.exp(-((x - 431) ** 2 + (y - 468) ** 2) * (scale / 8) ** 2)).astype(np.uint8)
    transform = Transform.shift(-431, -468).then(turned(25, scale, (90.3, 120.6)))
    y, x = np.mgrid[:250, :200]
    warped = transform.warp(spot)
    assert [np.average(axis, weights=warped) for axis in (x, y)] == pytest.approx(
        [90.3, 120.6], abs=0.1
    )


def test_a_morph_moves_points_to_their_targets():
    image = np.zeros((250, 200), np.uint8)
    image[118:123, 68:73] = 255
    assert (
        morph(image, np.array([[70.0, 120], [130, 120]]), np.array([[80.0, 130], [130, 120]]))[
            130, 80
        ]
        > 200
    )


@pytest.mark.parametrize("drawn", [False, True])
@pytest.mark.parametrize(
    ("angle", "scale"),
    [(0, 1), (30, 1), (-30, 0.7), (90, 1), (180, 1), (270, 0.8), (0, 0.21), (175, 0.5)],
)
def test_a_face_is_found_at_any_angle_and_size(drawn, angle, scale):
    image = read_image(Image.open((SKETCHES if drawn else PHOTOS)[7]).resize((400, 500)))
    placing = Transform.shift(-200, -250).then(turned(angle, scale, (430, 340)))
    face = Choice().only(placing.warp(image, (900, 700), fill=235))
    assert np.linalg.norm(face.eyes - placing(PHOTO_EYES), axis=1).max() < 0.08 * 100 * scale
    assert face.is_sketch == drawn


@pytest.mark.parametrize("quarters", [1, 2])
def test_a_first_hit_on_a_turned_sketch_proves_nothing(quarters):
    for file in SKETCHES[::2]:
        sketch = read_image(file)
        turned_face = Choice().only(np.rot90(sketch, quarters))
        eyes = turned_face.eyes
        for _ in range(quarters):  # back again, a quarter turn at a time
            eyes = eyes[:, ::-1] * [-1, 1]
        assert eyes[1] - eyes[0] == pytest.approx([sketch.shape[1] / 4, 0], abs=12)


def test_shaded_skin_does_not_make_a_sketch_a_photo():
    assert all(fs.align(file).is_sketch for file in SKETCHES)
    assert not any(fs.align(file).is_sketch for file in PHOTOS)


def test_a_face_that_fills_the_frame():
    face = fs.align(Image.open(PHOTOS[3]).crop((95, 195, 305, 430)))
    assert face.eyes == pytest.approx(PHOTO_EYES - [95, 195], abs=6)


def test_a_fifty_pixel_face_in_twelve_megapixels():
    page = np.full((3000, 4000, 3), 140, np.uint8)
    page[1800:1925, 700:800] = Image.open(PHOTOS[3]).reduce(4)
    assert Choice().only(page).eyes == pytest.approx(PHOTO_EYES / 4 + [700, 1800], abs=3)


@pytest.mark.parametrize("obstruction", conditions.OBSTRUCTIONS)
def test_a_masked_or_cut_face_is_found_upright(obstruction):
    for file in PHOTOS[::4]:
        image, eyes = conditions.OBSTRUCTIONS[obstruction](fs.align(file))
        assert Choice().only(image).eyes == pytest.approx(eyes, abs=15)


@pytest.mark.parametrize("scene", ["brick", "camera", "coffee", "coins", "page", "rocket", "text"])
def test_a_scene_without_a_person_has_no_face(scene):
    image = getattr(skimage.data, scene)()
    with pytest.raises(NoFaceError):
        fs.align(image[260:] if scene == "camera" else image)  # the tripod, without its owner


def test_the_faces_of_a_picture_share_one_grey_image():
    first, second = Choice().faces(group_photo())
    assert first.grey is second.grey and first.grey.shape == first.image.shape[:2]


def test_a_face_in_the_background_is_given_only_on_request():
    page = Image.new("RGB", (700, 500), "lightgrey")
    page.paste(Image.open(PHOTOS[2]), (0, 0))
    page.paste(Image.open(PHOTOS[3]).reduce(5), (500, 200))
    assert [len(Choice(face=face).faces(page)) for face in (None, "all")] == [1, 2]
    assert fs.align(page, face=2).eyes == pytest.approx(PHOTO_EYES / 5 + [500, 200], abs=3)


def test_a_head_is_in_profile_once_its_eyes_close_up():
    found = fs.align(PHOTOS[3]).landmarks
    turned = replace(found, points=found.points * [0.4, 1])
    assert turned.in_profile and not found.in_profile and turned.size > 0.7 * found.size


def test_fifty_megapixels():
    small, large = fs.align(PHOTOS[3]), fs.align(Image.open(PHOTOS[3]).resize((6400, 8000)))
    eyes = Transform.resize(1 / 16)(large.eyes)
    assert eyes == pytest.approx(small.eyes, abs=1)
    # At the same eyes, because moving them by a third of a pixel alone makes a difference of 2.
    assert difference(large.as_photo(), fs.align(PHOTOS[3], eyes=eyes).as_photo()) < 0.5


def test_no_quantised_network_can_saturate_without_vnni():
    """AVX2 adds two products of an input byte and a weight in 16 bits: 2 × 255 × 64 just fits."""
    onnx = pytest.importorskip("onnx")
    matcher = load_file(assets.FOLDER / "matcher.safetensors")
    models = [file.read_bytes() for file in assets.FOLDER.glob("*.onnx")]
    models += [array.tobytes() for name, array in matcher.items() if name.endswith("network")]
    weights = [
        onnx.numpy_helper.to_array(weight).astype(int)
        for model in models
        for weight in onnx.load_from_string(model).graph.initializer
        if weight.data_type == onnx.TensorProto.INT8
    ]
    assert max(np.abs(weight).max() for weight in weights) <= 64


@pytest.mark.parametrize(
    "scan",
    [lambda a: a[..., None] * [0.95, 0.87, 0.62], lambda a: a * 0.7, lambda a: 190 + a * 0.25],
    ids=["yellowed", "grey", "faint"],
)
def test_paper_and_pencil_do_not_matter(scan):
    clean = read_image(SKETCHES[4])
    assert (
        difference(
            *(
                stretch_contrast(fs.align(a.astype(np.uint8)).as_sketch())
                for a in (scan(clean), clean)
            )
        )
        < 2.5
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (300, 300), (20, 30000)])
def test_no_face_says_how_to_give_the_eyes(shape):
    with pytest.raises(NoFaceError, match=r"eyes=\[X1,Y1,X2,Y2\]"):
        fs.align(np.random.default_rng(0).integers(0, 256, shape, np.uint8))


def test_several_faces(caplog):
    assert fs.align(group_photo()).eyes == pytest.approx(PHOTO_EYES, abs=6)
    assert "took the largest of 2 faces" in caplog.text
    assert fs.align(group_photo(), face=2).eyes == pytest.approx(
        PHOTO_EYES * 0.7 + [470, 120], abs=6
    )
    with pytest.raises(SeveralFacesError, match="face=N"):
        Choice().only(group_photo())
    with pytest.raises(FaceError, match="no face 3"):
        fs.align(group_photo(), face=3)


@pytest.mark.parametrize("width", [700, 1400, 2400])
def test_a_second_face_of_half_the_size_is_noticed(width):
    page = Image.new("RGB", (width, 900), "lightgrey")
    page.paste(Image.open(PHOTOS[2]), (0, 100))
    page.paste(Image.open(PHOTOS[3]).reduce(2), (450, 200))
    assert len(Choice().faces(page)) == 2


def test_given_eyes_are_used_as_they_are():
    assert difference(fs.align(PHOTOS[0], eyes=PHOTO_EYES).as_photo(), framed(PHOTOS[0])) < 1
    assert difference(fs.align(framed(PHOTOS[0]), eyes=EYES).as_photo(), framed(PHOTOS[0])) == 0


@pytest.mark.parametrize("eyes", [[1, 2, 3], [5, 5, 6, 5], [5, 5, 900, 5], [np.nan] * 4, "left"])
def test_impossible_eyes(eyes):
    with pytest.raises((FaceError, SettingsError), match="eyes"):
        fs.align(PHOTOS[0], eyes=eyes)


def test_aligned_must_be_the_frame():
    with pytest.raises(FaceError, match="leave out aligned=True"):
        Choice(aligned=True).only(group_photo())
