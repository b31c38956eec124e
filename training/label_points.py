"""Label the faces in every training picture with YuNet and MediaPipe's face mesh.

    python training/label_points.py DATA

It writes `checkpoints/points/SET.npz`, and skips the sets that are there already. It needs
`mediapipe==0.10.21` in an environment of its own, so it imports nothing of facesketch.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import mediapipe
import numpy as np

# Each set's pictures, and the longest side in pixels at which YuNet sees them.
SETS = {
    "fairface": ("fairface/train/photos/*", 96),
    "utkface": ("utkface/train/*", 96),
    "lfw": ("lfw/train/*/*", 256),
    "celebamask": ("celebamask/train/photos/*", 160),
    "fs2k": ("fs2k/train/photos/*", 256),
    "cufs": ("cufs/*/train/*/*", 160),
    "cufsf": ("cufsf/train/*/*", 192),
    "london": ("london/train/*/*.jpg", 160),
    "scenes": ("scenes/train/*", 960),
}
OUT = Path("checkpoints/points")
MOST_FACES = 12  # kept for each picture
MESH_POINTS = 478
MESH_CROP = 192  # pixels along each side
LEAST_SCORE = 0.35  # of YuNet, for a face to be kept
# YuNet's eyes, nose tip and mouth corners in the crop that the mesh is given.
FIVE_IN_CROP = np.array([[74, 80], [118, 80], [96, 105], [78, 130], [114, 130]], np.float32)


def detect(yunet, image, side):
    """Rows of box (4), points (10) and score; the face nearest the middle comes first."""
    scale = side / max(image.shape[:2])
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    margin = 16
    small = cv2.copyMakeBorder(small, *[margin] * 4, cv2.BORDER_CONSTANT, value=(110,) * 3)
    yunet.setInputSize(small.shape[1::-1])
    rows = yunet.detect(small)[1]
    if rows is None:
        return np.empty((0, 15), np.float32)
    rows[:, [0, 1, *range(4, 14)]] -= margin
    rows[:, :14] /= scale
    off_centre = np.linalg.norm(
        rows[:, :2] + rows[:, 2:4] / 2 - np.array(image.shape[1::-1]) / 2, axis=1
    )
    return rows[np.argsort(off_centre - rows[:, 3] * rows[:, 14] / 2)][:MOST_FACES]


def mesh_of(mesher, image, five):
    to_crop = cv2.estimateAffinePartial2D(five, FIVE_IN_CROP, ransacReprojThreshold=1e4)[0]
    if (scale := np.hypot(*to_crop[:, 0])) < 0.6:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 / scale)
    crop = cv2.warpAffine(image, to_crop, (MESH_CROP,) * 2, borderValue=(110,) * 3)
    found = mesher.process(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    if not found:
        return np.nan
    points = np.array([(point.x, point.y) for point in found[0].landmark]) * MESH_CROP - 0.5
    return cv2.transform(points[None], cv2.invertAffineTransform(to_crop))[0]


def label(data, name):
    pattern, side = SETS[name]
    cv2.setNumThreads(1)
    yunet = cv2.FaceDetectorYN.create(str(data / "models/yunet.onnx"), "", (96, 96), LEAST_SCORE)
    mesher = mediapipe.solutions.face_mesh.FaceMesh(
        static_image_mode=True, refine_landmarks=True, min_detection_confidence=0.3
    )
    files = sorted(data.glob(pattern))
    faces = np.zeros((len(files), MOST_FACES, 15), np.float32)
    meshes = np.full((len(files), MESH_POINTS, 2), np.nan, np.float32)
    for number, file in enumerate(files):
        image = cv2.imread(str(file))
        rows = detect(yunet, image, side)
        faces[number, : len(rows)] = rows
        if len(rows) and name != "scenes":
            meshes[number] = mesh_of(mesher, image, rows[0, 4:14].reshape(5, 2))
    names = [file.relative_to(data).as_posix() for file in files]
    np.savez(OUT / f"{name}.npz", files=names, faces=faces, meshes=meshes)
    print(name, len(files), "pictures;", np.isfinite(meshes[:, 0, 0]).sum(), "with a mesh")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    missing = [name for name in SETS if not (OUT / f"{name}.npz").exists()]
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(label, Path(sys.argv[1])), missing))
