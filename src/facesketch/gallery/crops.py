"""What a gallery keeps of a photo: enough for any later matcher to enrol it again."""

from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

import numpy as np
from PIL import Image

from facesketch.faces.face import Face
from facesketch.faces.frame import EYE_DISTANCE, EYES, HEIGHT, WIDTH, Transform
from facesketch.gallery.vault import PHOTO_RECORDS, PICTURES
from facesketch.inputs.images import Encoded, encode_image, read_image

VECTOR = np.dtype("<f2")

_KEPT_EYE_DISTANCE = 96  # pixels; a smaller face is kept at its own size
_MARGIN = 0.4  # eye distances, on every side of the frame
_ATTACHMENT_SIDE = 1600  # pixels


@dataclass(frozen=True)
class StoredPicture:
    """A face or an attachment, in the form in which the gallery stores it.

    jpeg: a loose crop around the face, or the whole attachment.
    geometry: the `eyes` and `landmarks` in the crop's pixels, and the `transform` from the photo's
        pixels to the crop's. It is empty for an attachment.
    vector: the face's vector as `as_stored` gives it, or None for an attachment.
    in_profile: whether the head is turned to the side. Only enrolment uses this, and it is not
        stored.
    """

    jpeg: bytes
    geometry: dict[str, Any]
    vector: bytes | None = None
    in_profile: bool = False

    @classmethod
    def of_face(cls, face: Face, vector: np.ndarray) -> StoredPicture:
        """Crop around a face. The crop is neither turned nor enlarged, which would blur it."""
        margin, scale = _MARGIN * EYE_DISTANCE, _KEPT_EYE_DISTANCE / EYE_DISTANCE
        loose = face.transform.then(Transform.shift(margin, margin)).then(Transform.resize(scale))
        size = round((WIDTH + 2 * margin) * scale), round((HEIGHT + 2 * margin) * scale)
        crop, crop_to_loose = loose.crop(face.image, size)
        to_crop = loose.then(crop_to_loose.inverse)
        geometry = {
            "eyes": to_crop(face.eyes).round(3).tolist(),
            "landmarks": to_crop(face.landmarks.points).round(1).tolist(),
            "transform": to_crop.matrix.round(6).tolist(),
        }
        return cls(
            encode_image(crop, ".jpg"), geometry, as_stored(vector), face.landmarks.in_profile
        )

    @classmethod
    def of_attachment(cls, file: Encoded) -> StoredPicture:
        picture = Image.fromarray(read_image(file))
        picture.thumbnail((_ATTACHMENT_SIDE, _ATTACHMENT_SIDE))
        return cls(encode_image(picture, ".jpg"), {})

    @classmethod
    def read(cls, db: Connection, photo: int) -> StoredPicture | None:
        if not (jpeg := PICTURES.content(db, photo)):
            return None
        vector = db.execute("SELECT vector FROM vectors WHERE photo = ?", [photo]).fetchone()
        return cls(jpeg, PHOTO_RECORDS.record(db, photo).get("geometry", {}), vector and vector[0])

    def face(self) -> Face:
        """The face in the crop. Only its eyes are reused, so its landmarks are located afresh."""
        image = read_image(Encoded("a stored photo", self.jpeg))
        return Face(image, np.array(self.geometry["eyes"], np.float64))

    def portrait(self, scale: int = 1) -> bytes:
        """The face in the frame, or the whole of an attachment, as JPEG."""
        if not self.geometry or self.geometry == FRAME_GEOMETRY:
            return self.jpeg
        return encode_image(self.face().as_photo(scale), ".jpg")

    def is_same_face_as(self, other: StoredPicture) -> bool:
        """Whether two crops from one photo show the same face. Without a transform, they may."""
        if not all("transform" in crop.geometry for crop in (self, other)):
            return True
        ours, theirs = (
            Transform(np.array(geometry["transform"])).inverse(np.array(geometry["eyes"]))
            for geometry in (self.geometry, other.geometry)
        )
        apart = np.linalg.norm(ours.mean(axis=0) - theirs.mean(axis=0))
        return bool(apart < np.linalg.norm(ours[1] - ours[0]))


# Format 1 kept each face in the frame, and nothing of where it lay in its photo.
FRAME_GEOMETRY = {"eyes": EYES.tolist()}


def as_stored(vector: np.ndarray) -> bytes:
    """A vector as little-endian 16-bit floats."""
    return vector.astype(VECTOR).tobytes()


def as_vector(stored: bytes) -> np.ndarray:
    return np.frombuffer(stored, VECTOR).astype(np.float32)
