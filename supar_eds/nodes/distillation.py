"""Distillation: teachers label plain text once, and the student trains on those batches and the gold batches."""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
import torch
from tqdm import tqdm

from supar_eds.biaffine.settings import BiaffineSettings
from supar_eds.errors import InputError, ModelError
from supar_eds.formats.text_input import read_texts
from supar_eds.nn.precision import create_autocast
from supar_eds.nodes.encoding import NodeEncoding
from supar_eds.nodes.soft_targets import TOKEN_VECTORS, SoftTargetBuilder, Teacher
from supar_eds.nodes.unlabeled import UnlabeledBatch, UnlabeledCorpus
from supar_eds.preprocessing.gc_threshold import raise_gc_threshold
from supar_eds.storage.model_directory import ModelDirectory
from supar_eds.training.training_set import DeviceBatch

logger = logging.getLogger(__name__)

_INT8_BATCHES_PER_WORKER = 4


def open_teacher(path: str, parser_name: str) -> ModelDirectory:
    """Return the model at `path` without loading its weights.

    Raises:
        ModelError: It is not a model of the parser `parser_name` that has a pretrained encoder and predicts nodes.
    """
    model_directory = ModelDirectory.open_model(path)
    model_directory.check_parser(parser_name)
    with model_directory.wrap_load_errors():
        settings = model_directory.load_settings(BiaffineSettings, {})
    if not settings.nodes or settings.encoder != "bert":
        raise ModelError(f"--teacher {path} must be a model trained with --nodes and --encoder bert")
    return model_directory


@raise_gc_threshold()
def read_unlabeled_texts(paths: Sequence[str]) -> list[str]:
    """Return the distinct sentences of text files with one sentence per line, or of graph files."""
    texts = dict.fromkeys(graph.text or "" for path in paths for graph in read_texts(path, layout="lines"))
    if not texts:
        raise InputError("the --unlabelled files have no sentences", " ".join(paths))
    return list(texts)


def label_corpus(
    corpus: UnlabeledCorpus, teachers: Sequence[Teacher], student: NodeEncoding, args: BiaffineSettings, batch_size: int
) -> list[DeviceBatch]:
    """Return `corpus` as training batches of `batch_size` subwords with soft targets, on the teachers' device.

    The first encoding of `corpus` must be `student`, and the others those of `teachers`.
    """
    start_time = time.monotonic()
    device = teachers[0].model.slots.device
    builder = SoftTargetBuilder(teachers, student, args.given_share)
    batches = []
    torch.manual_seed(args.seed)
    # One autocast context casts each teacher weight once.
    with (
        create_autocast(device, args.precision),
        tqdm(desc="labeling", total=len(corpus.texts), unit=" sentences", leave=False, disable=None) as progress_bar,
    ):
        input_batches = corpus.generate_batches(batch_size, np.random.default_rng(args.seed))
        for batch in _run_int8_encoders(input_batches, teachers):
            student_inputs, *teacher_inputs = (
                {name: torch.from_numpy(array).to(device) for name, array in arrays.items()} for arrays in batch.inputs
            )
            targets = builder.build_targets(student_inputs, teacher_inputs)
            batches.append(DeviceBatch.from_arrays(student_inputs | targets, batch.lengths, device))
            progress_bar.update(len(batch.lengths))
    logger.info(f"{len(corpus.texts):,} sentences labeled by the teachers in {time.monotonic() - start_time:.0f} s")
    return batches


def _run_int8_encoders(batches: Iterator[UnlabeledBatch], teachers: Sequence[Teacher]) -> Iterator[UnlabeledBatch]:
    """Yield `batches`, with `TOKEN_VECTORS` in the inputs of each teacher that has an int8 backend."""

    def encode_batch(batch: UnlabeledBatch) -> UnlabeledBatch:
        for teacher, arrays in zip(teachers, batch.inputs[1:], strict=True):
            if backend := teacher.int8_backend:
                (arrays[TOKEN_VECTORS],) = backend("encode", *(arrays[name] for name in teacher.model.input_names))
        return batch

    worker_counts = [teacher.int8_backend.worker_count for teacher in teachers if teacher.int8_backend]
    if not worker_counts:
        yield from batches
        return
    # An int8 call uses one core. The calls end before torch resumes, because its threads would compete with them.
    with ThreadPoolExecutor(worker_counts[0]) as executor:
        for chunk in batched(batches, _INT8_BATCHES_PER_WORKER * worker_counts[0], strict=False):
            yield from list(executor.map(encode_batch, chunk))
