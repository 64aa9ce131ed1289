"""Structured pruning of an encoder's attention heads and feed-forward units, with the Optimal Brain Surgeon criterion.

A removed channel is replaced by its least-squares prediction from the remaining channels. The error of that prediction
is weighted by the covariance of the loss gradients, which makes the errors of different layers comparable.
"""

from collections.abc import Iterable
from operator import attrgetter

import torch
from torch import Tensor, nn
from torch.nn import functional

from supar_eds.errors import InputError
from supar_eds.nn.layer_widths import Sublayer

# The ridge term, relative to the mean squared activation. It keeps the moments of a small sample invertible.
_DAMPING = 1e-3
# The int8 kernels process this many channels at a time.
_WIDTH_STEP = 16


def prune_sublayers(sublayers: list[Sublayer], fraction: float, losses: Iterable[Tensor]) -> None:
    """Remove at least `fraction` of the weights of `sublayers`, or as many as possible.

    Args:
        sublayers: Each keeps at least one attention head, or `_WIDTH_STEP` units.
        fraction: Between 0 and 1.
        losses: A lazy iterable that runs the sublayers on a sample batch for each loss.

    Raises:
        InputError: `losses` is empty, or all its gradients are 0.
    """
    moments = _measure_moments(sublayers, losses)
    if not all(gradient_moments.any() for _, gradient_moments in moments):
        raise InputError("--prune requires a training sentence within the length limits whose loss gradient is not 0")
    with torch.no_grad():
        pruners = [_SublayerPruner(sublayer, *pair) for sublayer, pair in zip(sublayers, moments, strict=True)]
        budget = fraction * sum(sublayer.width * sublayer.weights_per_channel for sublayer in sublayers)
        while budget > 0 and (pruner := min(pruners, key=attrgetter("error_per_weight"))).error_per_weight < torch.inf:
            budget -= pruner.remove_channels()
        for pruner in pruners:
            pruner.refit_weights()


def _measure_moments(sublayers: list[Sublayer], losses: Iterable[Tensor]) -> list[tuple[Tensor, Tensor]]:
    """Return the second moments of each output projection's inputs with the constant 1, and of its gradients."""
    projections = [sublayer.output for sublayer in sublayers]
    moments = [
        tuple(layer.weight.new_zeros(size, size).double() for size in (layer.in_features + 1, layer.out_features))
        for layer in projections
    ]
    activations: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def record_activations(layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        activations[layer] = inputs[0].detach(), output

    hooks = [layer.register_forward_hook(record_activations) for layer in projections]
    try:
        for loss in losses:
            inputs, outputs = zip(*map(activations.pop, projections), strict=True)
            for x, gradient, pair in zip(inputs, torch.autograd.grad(loss, outputs), moments, strict=True):
                # Padding has no gradient.
                mask = gradient.any(-1)
                for total, rows in zip(pair, (functional.pad(x[mask], (0, 1), value=1.0), gradient[mask]), strict=True):
                    total += rows.T @ rows
    finally:
        for hook in hooks:
            hook.remove()
    return [(input_moments, gradient_moments) for input_moments, gradient_moments in moments]


class _SublayerPruner:
    """Removes the channel groups of one sublayer, each time the group with the least error."""

    def __init__(self, sublayer: Sublayer, input_moments: Tensor, gradient_moments: Tensor) -> None:
        self.sublayer = sublayer
        self.moments = input_moments / input_moments[-1, -1]
        self.moments.diagonal().add_(_DAMPING * self.moments.diagonal()[:-1].mean())
        self.weight = torch.cat((sublayer.output.weight, sublayer.output.bias.unsqueeze(1)), 1).double()
        eigenvalues, eigenvectors = torch.linalg.eigh(gradient_moments)
        self.scaled_weight = (eigenvectors * eigenvalues.clamp(0).sqrt()).T @ self.weight
        self.inverse = torch.linalg.inv(self.moments)
        self.groups = torch.arange(sublayer.width, device=self.weight.device).view(-1, sublayer.group_size)
        self.groups_per_step = max(1, _WIDTH_STEP // sublayer.group_size)
        self._score_groups()

    def _score_groups(self) -> None:
        columns = self.scaled_weight.T[self.groups]  # [n_groups, group_size, n_out]
        blocks = self.inverse[self.groups.unsqueeze(2), self.groups.unsqueeze(1)]
        self.errors = (columns * torch.linalg.solve(blocks, columns)).sum((1, 2))
        weight_count = self.sublayer.group_size * self.sublayer.weights_per_channel
        is_reducible = len(self.groups) >= 2 * self.groups_per_step
        self.error_per_weight = float(self.errors.min()) / weight_count if is_reducible else torch.inf

    def remove_channels(self) -> int:
        """Remove one attention head or `_WIDTH_STEP` units, and return the number of their weights."""
        for _ in range(self.groups_per_step):
            index = int(self.errors.argmin())
            channels = self.groups[index]
            self.groups = torch.cat((self.groups[:index], self.groups[index + 1 :]))
            coefficients = torch.linalg.solve(self.inverse[channels][:, channels], self.inverse[channels])
            for matrix in (self.scaled_weight, self.inverse):
                matrix.addmm_(matrix[:, channels], coefficients, alpha=-1)
            self._score_groups()
        return self.groups_per_step * self.sublayer.group_size * self.sublayer.weights_per_channel

    def refit_weights(self) -> None:
        """Delete the removed channels from the sublayer, and fit its output projection to the original outputs."""
        channels = self.groups.flatten()
        if len(channels) == self.sublayer.width:
            return
        kept = functional.pad(channels, (0, 1), value=self.sublayer.width)
        refitted = torch.linalg.solve(self.moments[kept][:, kept], self.moments[kept] @ self.weight.T).T
        self.sublayer.select_channels(channels)
        self.sublayer.output.weight.copy_(refitted[:, :-1])
        self.sublayer.output.bias.copy_(refitted[:, -1])
