"""Label where the people are in the training pictures, with two of MediaPipe's segmenters.

    python training/label_people.py DATA

For each picture it writes a grey PNG under `checkpoints/people`: 0 where both segmenters see
background, 255 where both see a person, and 128 where they differ. It runs in the same environment
as `label_points.py`, and so imports nothing of facesketch.
"""

import sys
from pathlib import Path

import cv2
import mediapipe
import numpy as np

# Each set's pictures, and whether the slower pose model is asked too. CelebAMask has masks of its
# own, and lacks only hands and bare shoulders.
SETS = {
    "fs2k/train/photos/*": True,
    "lfw/train/*/*": True,
    "scenes/train/*": True,
    "celebamask/train/photos/*": False,
}
OUT = Path("checkpoints/people")
SURE = 0.75  # the probability from which a segmenter's answer counts


def main(data):
    cv2.setNumThreads(1)
    selfie = mediapipe.solutions.selfie_segmentation.SelfieSegmentation(model_selection=0)
    pose = mediapipe.solutions.pose.Pose(
        static_image_mode=True, enable_segmentation=True, min_detection_confidence=0.3
    )
    for pattern, with_pose in SETS.items():
        for file in sorted(data.glob(pattern)):
            output = (OUT / file.relative_to(data)).with_suffix(".png")
            if output.exists():
                continue
            image = cv2.cvtColor(cv2.imread(str(file)), cv2.COLOR_BGR2RGB)
            answers = [
                one.process(image).segmentation_mask for one in [selfie, pose][: 1 + with_pose]
            ]
            both = np.array([np.zeros(image.shape[:2]) if one is None else one for one in answers])
            label = np.select([(both > SURE).all(0), (both < 1 - SURE).all(0)], [255, 0], 128)
            output.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(output), label.astype(np.uint8))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
