"""The loop for long runs: it adds the Muon optimiser, checkpoints and progress reports."""

import io
import logging

import numpy as np
import torch
from torch import nn

from facesketch.files import write_whole
from facesketch.fine_tuning.loop import adamw, descend

_CHECKPOINT_STEPS = 500


class _ConvolutionMuon(torch.optim.Muon):
    """Muon (Jordan et al., 2024), which trains hidden convolutions in fewer steps than AdamW.

    PyTorch's Muon takes only matrices, so it is given a view of each kernel as a matrix.
    """

    def __init__(self, model):
        layers = (layer for layer in model.modules() if isinstance(layer, nn.Conv2d))
        self.kernels = [layer.weight for layer in layers if layer.bias is None]
        self.matrices = [_as_matrix(kernel.data) for kernel in self.kernels]
        super().__init__(self.matrices, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")

    def step(self):
        """It takes the kernels' gradients away, so that AdamW, which steps next, skips them."""
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad, kernel.grad = _as_matrix(kernel.grad), None
        super().step()


def _as_matrix(kernel):
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def train(model, loss_at, steps, rate, checkpoint, report=str):
    """Minimise `loss_at(step)`, carrying on from the `checkpoint` file if it exists.

    At each checkpoint it logs the mean loss, and the text that `report()` returns.
    """
    others = adamw(model)  # first, because Muon's views need the layout that this sets
    optimisers = [_ConvolutionMuon(model), others]
    first, losses = 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        first = saved["step"]
    remaining = descend(model, optimisers, loss_at, range(first, steps), rate)
    for done, loss in enumerate(remaining, first + 1):
        losses.append(loss)
        if done % _CHECKPOINT_STEPS == 0 or done == steps:
            state, buffer = {"model": model.state_dict(), "step": done}, io.BytesIO()
            torch.save({**state, "optimisers": [one.state_dict() for one in optimisers]}, buffer)
            write_whole(checkpoint, buffer.getvalue())
            with torch.no_grad():
                model.eval()
                logging.info("step %d, loss %.4f %s", done, np.mean(losses), report())
                model.train()
            losses.clear()
