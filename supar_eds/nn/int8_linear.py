"""A frozen linear map whose forward and backward products run in int8 on an x86 CPU (Wortsman et al. 2023)."""

from typing import Any

import torch
from torch import Tensor

from supar_eds.errors import SettingsError

# Without VNNI, a sum of two products of 8-bit weights can overflow 16 bits.
_MAX_WEIGHT = 63
_MAX_INPUT = 255
_MIN_MAGNITUDE = 1e-30


class Int8Matrix:
    """A matrix [n_outputs, n_inputs], quantized with one scale for each output."""

    def __init__(self, matrix: Tensor) -> None:
        if not torch.cpu.get_capabilities().get("avx2"):
            raise SettingsError("--int8-training requires an x86 CPU with AVX2")
        self._scales = matrix.abs().amax(1).clamp(min=_MIN_MAGNITUDE) / _MAX_WEIGHT
        self._zero_points = torch.zeros(len(matrix), dtype=torch.long)
        values = (matrix / self._scales[:, None]).round().to(torch.int8).contiguous()
        self._output_sums = values.sum(1) * self._scales
        self._packed = torch.ops.onednn.qlinear_prepack(values, None)

    def multiply_rows(self, rows: Tensor) -> Tensor:
        """Return `rows @ matrix.T`. Each row has its own range, because the gradients of tokens differ widely."""
        minimums = rows.amin(1, keepdim=True)
        row_scales = (rows.amax(1, keepdim=True) - minimums).clamp(min=_MIN_MAGNITUDE) / _MAX_INPUT
        # The conversion truncates, so the added 0.5 rounds.
        values = torch.addcmul(0.5 - minimums / row_scales, rows, 1 / row_scales).to(torch.uint8)
        weight = (self._packed, self._scales, self._zero_points)
        product = torch.ops.onednn.qlinear_pointwise(
            values, 1.0, 0, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(row_scales).addcmul_(minimums, self._output_sums)


class Int8Product(torch.autograd.Function):
    """`rows @ matrix.T`, given the quantized `matrix` and its quantized transpose."""

    @staticmethod
    def forward(context: Any, rows: Tensor, matrix: Int8Matrix, transpose: Int8Matrix) -> Tensor:
        """Return the product."""
        context.transpose = transpose
        return matrix.multiply_rows(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        """Return the gradient of `rows`."""
        return context.transpose.multiply_rows(gradients[0]), None, None
