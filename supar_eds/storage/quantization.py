"""Int8 quantization of weight rows, LoRA adapter merging, and the tensor names of the ONNX export."""

from collections.abc import Mapping

import numpy as np

# An export consists of tensors with these three prefixes. It holds no weights, so it adds little to a model's size.
GRAPH_PREFIX = "onnx/"  # + stage name: the serialized ONNX graph
WEIGHT_NAMES_PREFIX = "onnx-needs/"  # + stage name: the names of the weights that the graph reads, one per line
INPUT_SCALE_PREFIX = "onnx-step/"  # + matrix name: the quantization step of each input channel
# A graph reads a quantized matrix as two initializers, whose names have these suffixes.
INTEGERS_SUFFIX = ":integers"
SCALES_SUFFIX = ":scales"


def is_export_tensor(name: str) -> bool:
    """Return whether the tensor `name` belongs to the int8 export."""
    return name.startswith((GRAPH_PREFIX, WEIGHT_NAMES_PREFIX, INPUT_SCALE_PREFIX))


def quantize_rows(matrix: np.ndarray, min_range: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 values and per-row scales whose product approximates `matrix`. 127 steps cover `min_range`."""
    row_ranges = np.abs(matrix).max(-1, keepdims=True)
    positive_min_range = np.maximum(min_range, 1e-12, dtype=matrix.dtype)
    scales = np.maximum(row_ranges, positive_min_range) / 127
    return np.rint(matrix / scales).astype(np.int8), scales


def quantize_linear_weight(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantize `weight` [n_out, n_in] as `quantize_rows` does, so that no product with uint8 inputs saturates.

    On x86 without VNNI, the fast kernel (`vpmaddubsw`) adds the products of columns 2i and 2i + 1 in 16 bits. That is
    exact if the two weights sum to at most 128 in magnitude, which costs much less precision than 7-bit weights do.
    """
    pair_sums = weight[:, :-1:2] + weight[:, 1::2]
    return quantize_rows(weight, np.abs(pair_sums).max(-1, keepdims=True, initial=0))


def is_adapter(name: str) -> bool:
    """Return whether the tensor `name` is a factor of a LoRA adapter."""
    return name.endswith((".weight_up", ".weight_down"))


def merge_adapter(tensors: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    """Return the weight `name`, plus the product of its LoRA factors if it has an adapter."""
    return tensors[name] + tensors[f"{name}_up"] @ tensors[f"{name}_down"] if f"{name}_up" in tensors else tensors[name]
