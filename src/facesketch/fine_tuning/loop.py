"""The training loop, and tensors as the networks take them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from facesketch.execution.progress import track

_WEIGHT_DECAY = 0.02
_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.625  # the last share of the steps, over which the learning rate falls to 0
_LARGEST_GRADIENT_NORM = 5


def tensor(arrays: Any) -> torch.Tensor:
    return torch.from_numpy(np.array(arrays, np.float32))


def channels_last(batch: torch.Tensor) -> torch.Tensor:
    """An N×C×H×W batch in the memory layout in which a CPU convolves fastest."""
    return batch.contiguous(memory_format=torch.channels_last)


def half_precision() -> torch.autocast:
    """Computes in bfloat16 on processors that support it. On others that would be slower."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def adamw(model: nn.Module) -> torch.optim.Optimizer:
    """An optimiser for `model`, which is first put in the `channels_last` layout."""
    model.to(memory_format=torch.channels_last)
    return torch.optim.AdamW(model.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)


def descend(
    model: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    loss_at: Callable[[int], torch.Tensor],
    steps: range,
    rate: float,
) -> Iterator[float]:
    """Take these steps of gradient descent on `loss_at(step)`, and yield the loss of each.

    The learning rate rises to `rate`, stays there, and falls to 0 at `steps.stop`.
    """
    for step in track(steps, "Training the network", len(steps)):
        loss = loss_at(step)
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), _LARGEST_GRADIENT_NORM)
        schedule = min(1, (step + 1) / _WARM_UP_STEPS, (1 - step / steps.stop) / _DECAY_SHARE)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * schedule
            optimiser.step()
        yield loss.item()


def fit(
    model: nn.Module, loss_at: Callable[[int], torch.Tensor], steps: int, rate: float
) -> list[float]:
    """Minimise `loss_at(step)` with AdamW, and return the loss of each step."""
    return list(descend(model, [adamw(model)], loss_at, range(steps), rate))
