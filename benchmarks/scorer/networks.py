"""Fitting one of the scorer's networks."""

from dataclasses import dataclass

import numpy as np
import torch

from samewise.score.network import VALUE_STEPS, WEIGHT_STEPS, WIDEST_ACTIVATION, WIDEST_INPUT
from samewise.score.setting import Setting

BATCH, LEARNING_RATE = 2048, 8e-3
LEAST_SPREAD = 0.05


@dataclass(frozen=True)
class Recipe:
    inputs: str = "."  # a pattern for the names of its inputs
    width: int = 64
    epochs: int = 5
    noise: float = 0.2  # added to each standardised input, so that no fine detail of a data set can be relied on
    decay: float = 0.1  # of the weights
    tolerance: float = 0  # of wrong labels: the q of the generalised cross-entropy
    seed: int = 0


@dataclass(frozen=True)
class Rows:
    inputs: np.ndarray  # pairs by inputs
    same: np.ndarray
    weight: np.ndarray
    worth: float  # of their task, which the weights include
    setting: Setting
    is_generated: bool
    is_small: bool = False


def fitted(parts: list[Rows], names: list[str], chosen: list[int], order: tuple[str, ...], recipe: Recipe) -> dict:
    """As `Network.from_json` reads it."""
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(1)
    inputs = torch.from_numpy(np.concatenate([part.inputs[:, chosen] for part in parts])).float()
    same, weight = (
        torch.from_numpy(np.concatenate([getattr(part, name) for part in parts])).float() for name in ("same", "weight")
    )
    centre, spread = inputs[::7].mean(0), inputs[::7].std(0) + LEAST_SPREAD
    inputs.sub_(centre).div_(spread).clip_(-WIDEST_INPUT, WIDEST_INPUT)
    layers = [
        torch.nn.Linear(*sizes)
        for sizes in ((len(chosen), recipe.width), (recipe.width, recipe.width // 2), (recipe.width // 2, 1))
    ]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=recipe.decay, fused=True)
    steps = max(recipe.epochs * len(inputs) // BATCH, 20)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1)
    noise = recipe.noise * torch.randn(9 * BATCH, len(chosen))
    root = (weight / weight.mean()).sqrt()  # a pair's weight is split between its chance to be drawn and its loss
    for batch in torch.multinomial(root, steps * BATCH, replacement=True).split(BATCH):
        start = int(torch.randint(8 * BATCH, ()))
        log_odds = network(inputs.index_select(0, batch).add_(noise[start : start + BATCH]))[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(log_odds, same[batch], reduction="none")
        if recipe.tolerance:
            loss = -torch.expm1(-recipe.tolerance * loss) / recipe.tolerance
        optimizer.zero_grad()
        (loss * root[batch]).mean().backward()
        optimizer.step()
        schedule.step()
    whole = [(layer.weight.detach() * WEIGHT_STEPS).round() for layer in layers]
    for matrix, widest in zip(whole, (WIDEST_INPUT, WIDEST_ACTIVATION, WIDEST_ACTIVATION), strict=True):
        assert matrix.abs().sum(1).max() * widest * VALUE_STEPS < 2**24, "float32 would not add these up exactly"
    return {
        "order": order,
        "inputs": [names[place] for place in chosen],
        "centre": _short(centre),
        "spread": _short(spread),
        "layers": [(matrix.int().tolist(), _short(layer.bias)) for matrix, layer in zip(whole, layers, strict=True)],
    }


def _short(values: torch.Tensor) -> list[float]:
    return [round(value, 4) for value in values.tolist()]
