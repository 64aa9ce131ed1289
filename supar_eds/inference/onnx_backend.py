"""Runs a model's exported methods in ONNX Runtime, with int8 matrix products. Imports no torch."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

import numpy as np

from supar_eds.errors import ModelError, SettingsError
from supar_eds.inference.resources import can_use_gpu, get_default_worker_count
from supar_eds.storage.quantization import (
    GRAPH_PREFIX,
    INPUT_SCALE_PREFIX,
    INTEGERS_SUFFIX,
    SCALES_SUFFIX,
    WEIGHT_NAMES_PREFIX,
    merge_adapter,
    quantize_linear_weight,
)

_BATCH_SIZE = 512
_CPU_COMPATIBLE_DEVICES = ("auto", "cpu", "-1")


def should_use_int8(device: str, precision: str) -> bool:
    """Return whether the `device` and `precision` settings select the int8 backend.

    Raises:
        SettingsError: `precision` is `int8` and `device` is a GPU.
    """
    if precision == "int8" and device not in _CPU_COMPATIBLE_DEVICES:
        raise SettingsError(f"int8 runs on the CPU, not on the device {device}")
    if precision != "auto":
        return precision == "int8"
    if device == "auto" and can_use_gpu():
        import torch

        return not torch.cuda.is_available()
    return device in _CPU_COMPATIBLE_DEVICES


class OnnxInt8Backend:
    """An `InferenceBackend` that runs a model's int8 export on the CPU.

    Batches run concurrently, each on one thread. On short sentences this is faster than intra-operator parallelism.

    Args:
        tensors: The model's weights and export tensors.
        threads: The number of concurrent batches. By default, the number of available cores, up to 16.
    """

    def __init__(self, tensors: Mapping[str, np.ndarray], threads: int | None) -> None:
        self.worker_count = threads or get_default_worker_count()
        self.batch_size = _BATCH_SIZE
        self._tensors = tensors
        self._lock = Lock()
        self._sessions: dict[str, Any] = {}

    def __call__(self, stage: str, *inputs: np.ndarray) -> list[np.ndarray]:
        with self._lock:
            if stage not in self._sessions:
                self._sessions[stage] = self._create_session(stage)
        session = self._sessions[stage]
        # The export names its inputs `input0`, `input1`, ..., and omits those that it does not read.
        input_names = [argument.name for argument in session.get_inputs()]
        return session.run(None, {name: inputs[int(name.removeprefix("input"))] for name in input_names})

    def _create_session(self, stage: str) -> Any:
        import onnxruntime

        # ORT_DISABLE_TELEMETRY has no effect if the program initialized ONNX Runtime before it imported this package.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Fatal errors only.
        # ONNX Runtime would cache a memory pattern for each of thousands of input shapes.
        options.enable_mem_pattern = False
        try:
            weights = self.build_initializers(stage)
            values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
            options.add_external_initializers(list(weights), values)
            graph = self._tensors[GRAPH_PREFIX + stage].tobytes()
            return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's exceptions have no more specific base class.
            cause = str(error)[:200]
            raise ModelError(f"the model's int8 export cannot be loaded ({cause}); try --precision fp32") from error

    def build_initializers(self, stage: str) -> dict[str, np.ndarray]:
        """Return the weights that the ONNX graph of `stage` reads as external initializers, by name."""
        weights = {}
        for name in self._tensors[WEIGHT_NAMES_PREFIX + stage].tobytes().decode().splitlines():
            value = merge_adapter(self._tensors, name)
            if INPUT_SCALE_PREFIX + name in self._tensors:
                integers, scales = quantize_linear_weight(value * self._tensors[INPUT_SCALE_PREFIX + name])
                weights[name + INTEGERS_SUFFIX] = integers.T.copy()
                weights[name + SCALES_SUFFIX] = scales.ravel()
            else:
                weights[name] = value
        return weights
