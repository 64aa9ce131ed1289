"""The trainable text-to-graph parser."""

import os
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from supar_eds.biaffine.encoding import EncodedGraph
from supar_eds.biaffine.parser import SpanBiaffineParser
from supar_eds.biaffine.settings import BiaffineSettings
from supar_eds.graph import Graph
from supar_eds.inference.onnx_backend import OnnxInt8Backend
from supar_eds.nodes.distillation import label_corpus, open_teacher, read_unlabeled_texts
from supar_eds.nodes.model import NodeModel
from supar_eds.nodes.predictor import TextPredictor
from supar_eds.nodes.soft_targets import Teacher
from supar_eds.nodes.transform import NodeTransform
from supar_eds.nodes.unlabeled import UnlabeledCorpus
from supar_eds.storage.model_directory import ModelDirectory
from supar_eds.training.training_set import DeviceBatch


class TextParser(TextPredictor, SpanBiaffineParser):
    """A biaffine parser that also predicts nodes, and can be trained by distillation from teacher models."""

    MODEL = NodeModel
    TRANSFORM = NodeTransform

    model: NodeModel
    transform: NodeTransform

    @classmethod
    def build(cls, *arguments: Any, **settings: Any) -> Self:
        """Create an untrained parser as `SpanBiaffineParser.build` does, with `nodes=True` by default."""
        settings.setdefault("nodes", True)
        return super().build(*arguments, **settings)

    @classmethod
    def _create_parser(cls, args: BiaffineSettings, graphs: Sequence[Graph], start: ModelDirectory | None) -> Self:
        # Fitting the vocabularies takes a minute, so a mistyped path is reported first.
        for path in args.teacher:
            open_teacher(path, cls.NAME)
        for path in args.unlabelled:
            os.stat(path)
        return super()._create_parser(args, graphs, start)

    @cached_property
    def _teacher_directories(self) -> list[ModelDirectory]:
        return [open_teacher(path, self.NAME) for path in self.args.teacher]

    @cached_property
    def _unlabeled_texts(self) -> list[str]:
        return read_unlabeled_texts(self.args.unlabelled)

    def _compute_data_fingerprint(self, train: Sequence[Graph], dev: Sequence[Graph]) -> dict[str, Any]:
        fingerprint = super()._compute_data_fingerprint(train, dev)
        if self.args.teacher:
            fingerprint["teachers"] = [directory.metadata["weights"] for directory in self._teacher_directories]
            fingerprint["unlabeled"] = zlib.crc32("\n".join(self._unlabeled_texts).encode(errors="replace"))
        return fingerprint

    def _collate_device_batches(self, sentences: Sequence[EncodedGraph], batch_size: int) -> list[DeviceBatch]:
        args = self.args
        gold_batches = super()._collate_device_batches(sentences, batch_size)
        if not args.teacher:
            return gold_batches
        parsers = [
            TextParser.load(directory, device=args.device, precision=args.precision, threads=args.threads)
            for directory in self._teacher_directories
        ]
        teachers = [
            Teacher(
                parser.model,
                parser.transform,
                self.transform,
                parser.backend if isinstance(parser.backend, OnnxInt8Backend) else None,
            )
            for parser in parsers
        ]
        encodings = [self.transform, *(parser.transform for parser in parsers)]
        corpus = UnlabeledCorpus(self._unlabeled_texts, encodings, args.max_len, args.threads)
        return gold_batches + label_corpus(corpus, teachers, self.transform, args, batch_size)

    def _compute_dev_metrics(self, graphs: Sequence[Graph]) -> dict[str, float]:
        scores = self.evaluate(graphs, nodes=True)
        f1_scores = {category: scores[category]["f"] for category in ("names", "arguments")}
        return {"EDM": scores["all"]["f"], **f1_scores, "edge F1": self.evaluate(graphs)["all"]["f"]}

    def _run_export_samples(self, graphs: Sequence[Graph]) -> None:
        list(self.stream(graphs, nodes=True, refuse=lambda error: None))
        super()._run_export_samples(graphs)
