"""Low-rank adapters (Hu et al. 2022): a frozen linear layer plus a small trained correction."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from supar_eds.nn.int8_linear import Int8Matrix, Int8Product


class AdaptedLinear(nn.Linear):
    """A linear layer with the matrix `weight + weight_up @ weight_down`. The int8 backend merges them on loading."""

    def __init__(self, layer: nn.Linear, rank: int, int8_training: bool = False) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight = layer.weight.requires_grad_(False)
        self.bias = layer.bias
        self.weight_down = nn.Parameter(torch.randn(rank, self.in_features) / self.in_features**0.5)
        self.weight_up = nn.Parameter(torch.zeros(self.out_features, rank))
        self.int8_training = int8_training
        self._converted_key: object = None
        self._converted_weight: Any = None

    def forward(self, x: Tensor) -> Tensor:
        """Apply the frozen layer and the adapter. A trace for export records only the frozen layer."""
        if torch.jit.is_tracing():
            return super().forward(x)
        rows = x.flatten(0, -2)
        if torch.is_autocast_enabled(x.device.type):
            rows = rows.to(torch.get_autocast_dtype(x.device.type))
        y = self._apply_int8(rows) if self.int8_training and self.training and x.is_cpu else self._apply_frozen(rows)
        y.addmm_(functional.linear(rows, self.weight_down), self.weight_up.to(y.dtype).T)
        return y.unflatten(0, x.shape[:-1])

    def _apply_frozen(self, rows: Tensor) -> Tensor:
        weight = self.weight.data if rows.dtype == self.weight.dtype else self._convert_weight(rows.dtype)
        return functional.linear(rows, weight, self.bias)

    def _apply_int8(self, rows: Tensor) -> Tensor:
        y = Int8Product.apply(rows.float(), *self._convert_weight(torch.int8))
        return (y if self.bias is None else y.add_(self.bias)).to(rows.dtype)

    def _convert_weight(self, dtype: torch.dtype) -> Any:
        """Return the frozen matrix in `dtype` or, for int8, it and its transpose. The result is cached across steps."""
        weight = self.weight.data
        if self._converted_key != (key := (self.weight._version, weight.device, dtype)):
            self._converted_key = key
            is_int8 = dtype == torch.int8
            self._converted_weight = (Int8Matrix(weight), Int8Matrix(weight.T)) if is_int8 else weight.to(dtype)
        return self._converted_weight


def add_adapters(network: nn.Module, rank: int, int8_training: bool = False) -> None:
    """Freeze every matrix of `network`, and add an adapter to each linear layer. Biases and norms stay trainable."""
    for parameter in network.parameters():
        if parameter.ndim > 1:
            parameter.requires_grad_(False)
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, AdaptedLinear(layer, rank, int8_training))
