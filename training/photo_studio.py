"""Rebuild `assets/guide-photo.onnx`, the guess that an artist's own style starts from.

It is a copy of `training.photo_guide`'s network, whose studio guess is then trained alone: laid on
each CUFS studio's wall, and compared with the real photo by SSIM and FSIM.
"""

import cv2
import numpy as np

from facesketch.faces.frame import HEIGHT, WIDTH
from facesketch.files import write_whole
from facesketch.fine_tuning.loop import tensor
from facesketch.fine_tuning.losses import ssim_loss
from facesketch.fine_tuning.onnx_files import export_in_half_precision, restore
from facesketch.fine_tuning.photo_loss import run_guide, studio_loss, studio_target, varied_sketch
from facesketch.fine_tuning.photo_net import PhotoNet
from facesketch.inputs.images import read_image, to_grey, to_rgb
from facesketch.portrait.filters import dilated
from facesketch.portrait.guide import PADDED, skin_colour
from facesketch.portrait.photos import head, studio
from training import views
from training.data import training_pairs
from training.likeness_loss import fsim
from training.loop import train
from training.script import CHECKPOINTS, arguments

STEPS = 1100
SLOTS = "cufs/xm2vts", "cufs/cuhk", "cufs/xm2vts", "cufs/ar"  # the set for each slot of a batch
_SSIM_WEIGHT, _FSIM_WEIGHT, _L1_WEIGHT, _STUDIO_LOSS_WEIGHT = 1.0, 1.3, 1.5, 0.25
_ABOVE_THE_SHOULDERS = np.s_[10:150]  # rows of the frame
_HEAD_CLEARANCE = 11  # pixels, the side of a square that keeps the wall's pixels off the head


def _planes(pair):
    """H×W×4 bytes of the sketch, the grey photo, its wall and its skin; and `studio_target`."""
    photo, sketch = to_rgb(read_image(pair.photo.path)), read_image(pair.sketch.path)
    _, sketch, parsed = head.parse_sketch(sketch)
    grey, matte = to_grey(photo), parsed.matte
    is_wall = dilated(matte, _HEAD_CLEARANCE) == 0
    wall = np.median(grey[_ABOVE_THE_SHOULDERS][is_wall[_ABOVE_THE_SHOULDERS]])
    skin = to_grey(skin_colour(photo)[None, None])[0, 0]
    levels = (np.full_like(grey, min(one, 255)) for one in (wall, skin))
    return np.dstack([sketch, grey, *levels]), studio_target(photo, matte)


def main():
    options = arguments(__doc__, STEPS, resumable=True)
    rng, net = np.random.default_rng(), PhotoNet()
    restore(net, (studio.FILE if options.from_shipped else head.FILE).read_bytes())
    pairs = [pair for pair in training_pairs(options.data) if not pair.validation]
    sets = {name: [_planes(one) for one in pairs if one.source == name] for name in {*SLOTS}}

    def view(name):
        middle, step = np.array([WIDTH, HEIGHT]) / 2, rng.choice([-1, 1])
        matrix = views.jitter(rng, middle, degrees=1, scale=0.02, shift=1.5, stretch=0.008)
        return [
            cv2.warpAffine(one[:, ::step], matrix, PADDED[::-1], borderMode=cv2.BORDER_REPLICATE)
            / np.float32(255)
            for one in sets[name][rng.integers(len(sets[name]))]
        ]

    def loss_at(step):
        planes, wanted = map(np.array, zip(*map(view, SLOTS), strict=True))
        net.eval()  # its batch norms keep what they learnt from all the sets
        made = run_guide(net, [varied_sketch(rng, one[..., 0]) for one in planes])
        _, real, wall, skin = tensor(planes).unbind(3)
        behind = 1 - made.studio_matte
        predicted = (made.studio / head.SKIN_LEVEL - behind) * skin + behind * wall
        loss = (
            _SSIM_WEIGHT * ssim_loss(predicted, real).mean()
            + _L1_WEIGHT * (predicted - real).abs().mean()
        )
        slot = step % len(SLOTS)  # FSIM is slow, so the slots take turns
        loss = loss + _FSIM_WEIGHT * (1 - fsim(predicted[slot], real[slot], 1))
        return loss + _STUDIO_LOSS_WEIGHT * studio_loss(made, wanted)

    train(net, loss_at, options.steps, 6e-4, CHECKPOINTS / "photo-studio.pt")
    write_whole(studio.FILE, export_in_half_precision(net, (1, 1, *PADDED), free_axes=(2, 3)))


if __name__ == "__main__":
    main()
