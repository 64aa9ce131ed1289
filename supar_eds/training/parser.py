"""The base class of trainable parsers: building, training with checkpoints, saving and loading."""

import dataclasses
import logging
import shutil
import zlib
from abc import abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from supar_eds.errors import InputError, ModelError
from supar_eds.formats.common.files import FilePath
from supar_eds.graph import Graph
from supar_eds.inference.backend import InferenceBackend
from supar_eds.inference.onnx_backend import OnnxInt8Backend, should_use_int8
from supar_eds.inference.predictor import PredictionTransform, Predictor
from supar_eds.nn.encoder_factory import fetch_pretrained
from supar_eds.nn.layer_widths import WIDTHS_KEY, list_sublayers
from supar_eds.nn.precision import choose_device
from supar_eds.nn.pretrained import PretrainedEncoder
from supar_eds.nn.torch_backend import TorchBackend
from supar_eds.preprocessing.batching import build_sorted_batches
from supar_eds.preprocessing.datasets import GraphSource, load_dataset
from supar_eds.preprocessing.encoder_input import EncoderInputBuilder
from supar_eds.preprocessing.gc_threshold import raise_gc_threshold
from supar_eds.registry import find_class_entry, get_parser_entry
from supar_eds.settings.base import Settings
from supar_eds.settings.encoder import EncoderSettings
from supar_eds.storage.hub_weights import HubWeights
from supar_eds.storage.model_directory import (
    ModelDirectory,
    check_writable,
    get_checkpoint_path,
    get_saved_versions,
    is_model,
    is_weight,
    quantize_weights,
    resolve_directory_path,
    write_model,
)
from supar_eds.storage.model_lock import check_model_path_unlocked, is_main_process, lock_model_path
from supar_eds.storage.quantization import is_export_tensor
from supar_eds.storage.run_settings import resolve_run_settings
from supar_eds.training.distributed import DistributedContext, init_distributed_context
from supar_eds.training.pruning import prune_sublayers
from supar_eds.training.trainer import Progress, Trainer, format_dev_scores
from supar_eds.training.training_set import Example, TrainingSet
from supar_eds.training.warm_start import copy_weights, swap_encoder

logger = logging.getLogger(__name__)

# The only training settings that may change when a run resumes.
_MUTABLE_ON_RESUME = ("epochs", "patience")
# The settings that only the training loop reads, which can therefore change between `build` and `train`.
_TRAINER_SETTINGS = (
    *_MUTABLE_ON_RESUME,
    "batch_size",
    "buckets",
    "update_steps",
    "seed",
    "lr",
    "head_lr",
    "lr_rate",
    "warmup",
    "decay",
    "decay_steps",
    "mu",
    "nu",
    "eps",
    "weight_decay",
    "clip",
    "checkpoint_seconds",
)
# The number of training sentences that calibrate the int8 scales.
_EXPORT_SAMPLE_COUNT = 400
# The covariance of a few thousand units needs tens of thousands of subwords.
_PRUNING_SAMPLE_COUNT = 4000
_PRUNING_BATCH_SIZE = 1000


class TrainableTransform(PredictionTransform, Protocol):
    """A transform that also learns its vocabularies from training graphs."""

    def __init__(self, input_builder: EncoderInputBuilder, /) -> None:
        """Create a transform with empty vocabularies."""

    def fit_vocabularies(self, graphs: Sequence[Graph], args: Any) -> None:
        """Learn the vocabularies from `graphs`, or extend them. `args` are the parser's settings."""


class TrainableParser[SettingsT: EncoderSettings, TransformT: TrainableTransform, ModelT: nn.Module](
    Predictor[SettingsT, TransformT]
):
    """A `Predictor` with a torch model, which it builds, trains, exports and saves.

    A subclass also inherits from its parser's `Predictor`, sets `MODEL`, and implements the abstract methods.
    """

    MODEL: ClassVar[type[ModelT]]
    """Constructed from the settings, the transform and the encoder's configuration."""

    model: ModelT
    path: Path | None = None
    history: Sequence[dict[str, float]] = ()
    _export_tensors: Mapping[str, np.ndarray] = {}
    _checkpoint_state: tuple[dict[str, Any], dict[str, Tensor]] | None = None
    _saved_versions: list[set[str]] | None = None
    _cached_graphs: tuple[GraphSource, list[Graph]] | None = None

    def __init__(self, args: SettingsT, transform: TransformT, encoder_config: dict[str, Any]) -> None:
        """`build` and `load` set `backend` once the model has its weights."""
        self.args = args
        self.transform = transform
        self.encoder_config = encoder_config
        self.model = self.MODEL(args, transform, encoder_config).to(self.device)

    @classmethod
    def _get_parser_class(cls, args: SettingsT) -> type[Self]:
        """Return the registered variant that `args` select, or `cls` if it already extends that variant."""
        entry = find_class_entry(cls)
        if entry is None:
            return cls
        selected_entry = get_parser_entry(entry.name, args.get_portable_values())
        return cls if selected_entry == entry else resolve_name(selected_entry.trainable_path)

    @classmethod
    def _apply_corpus_defaults(cls, args: SettingsT, given_names: Container[str], graphs: Sequence[Graph]) -> SettingsT:
        """Return `args` with the defaults that depend on `graphs`, for the settings that are not in `given_names`."""
        return args

    @classmethod
    def _create_parser(cls, args: SettingsT, graphs: Sequence[Graph], initial_model: ModelDirectory | None) -> Self:
        """Return a parser with vocabularies from `graphs`, and weights from `initial_model` or a pretrained encoder."""
        if initial_model is None:
            input_builder, config, weights = fetch_pretrained(args)
            transform = cls.TRANSFORM(input_builder)
        else:
            with initial_model.wrap_load_errors():
                transform = cls.TRANSFORM.from_state(initial_model.metadata["transform"])
                config = initial_model.metadata["encoder"]
                weights = _select_weights(initial_model.load_weights())
            for graph in graphs:
                transform.check_framework(graph)
            if args.new_encoder:
                config, weights = swap_encoder(args, transform.FORM, weights)
        with raise_gc_threshold():
            transform.fit_vocabularies(graphs, args)
        parser = cls(args, transform, config)
        copy_weights(weights, parser.model, by_suffix=initial_model is None)
        if args.prune:
            parser._prune_encoder(graphs, args.prune)
        return parser

    def _prune_encoder(self, graphs: Sequence[Graph], fraction: float) -> None:
        sublayers = list_sublayers(cast(PretrainedEncoder, self.model.encoder).bert)
        examples = self._build_examples(graphs[:: max(1, len(graphs) // _PRUNING_SAMPLE_COUNT)])
        batches = build_sorted_batches(list(map(len, examples)), _PRUNING_BATCH_SIZE)
        self.model.eval()
        losses = (self._compute_batch_loss([examples[index] for index in batch]) for batch in batches)
        prune_sublayers(sublayers, fraction, losses)
        self.encoder_config = self.encoder_config | {WIDTHS_KEY: [sublayer.width for sublayer in sublayers]}

    def _synchronize_widths(self, context: DistributedContext) -> None:
        """Resize the pruned encoder to that of rank 0, whose weights `DistributedDataParallel` then broadcasts.

        Each process prunes separately, and nondeterministic GPU kernels can make their widths differ.
        """
        self.encoder_config = context.broadcast_main_result(lambda: self.encoder_config)
        sublayers = list_sublayers(cast(PretrainedEncoder, self.model.encoder).bert)
        for sublayer, width in zip(sublayers, self.encoder_config[WIDTHS_KEY], strict=True):
            if width != sublayer.width:
                sublayer.select_channels(torch.arange(width) % sublayer.width)

    @abstractmethod
    def _build_examples(self, graphs: Sequence[Graph]) -> Sequence[Example]:
        """Return one training example for each graph that is within the length limits."""

    def _build_training_set(self, graphs: Sequence[Graph], part_count: int) -> TrainingSet:
        """Return the examples of `graphs`. Each optimizer step is split into `part_count` parts."""
        return TrainingSet(self._encode_training_graphs(graphs), self.args)

    @raise_gc_threshold()
    def _encode_training_graphs(self, graphs: Sequence[Graph]) -> Sequence[Example]:
        examples = self._build_examples(graphs)
        if len(examples) < len(graphs):
            logger.info(f"{len(graphs) - len(examples):,} training sentences are too long, and are skipped")
        return examples

    def _compute_data_fingerprint(self, train: Sequence[Graph], dev: Sequence[Graph]) -> dict[str, Any]:
        """Return JSON values that identify all the data of a run, which must be the same when it resumes."""
        return {"train": self._compute_fingerprint(train), "dev": self._compute_fingerprint(dev)}

    def _get_learning_rates(self) -> Mapping[str, float]:
        if self.args.encoder != "bert":
            return {"": self.args.head_lr if self.args.lr is None else self.args.lr}
        encoder = cast(PretrainedEncoder, self.model.encoder)
        default_rate = 1e-3 if self.args.lora_rank else 4e-4 if encoder.n_out <= 384 else 8e-5
        encoder_rate = default_rate if self.args.lr is None else self.args.lr
        head_rate = self.args.head_lr if self.args.lr_rate is None else encoder_rate * self.args.lr_rate
        return {"encoder.bert.": encoder_rate, "": head_rate}

    def _get_fingerprint_fields(self, graph: Graph) -> object:
        """Return the fields of `graph` that must be unchanged when a run resumes."""
        nodes = [(node.id, node.label, node.anchors) for node in graph.nodes]
        edges = [(edge.source, edge.target, edge.label) for edge in graph.edges]
        return graph.text, nodes, edges, graph.tops

    def _compute_fingerprint(self, graphs: Iterable[Graph]) -> int:
        checksum = 0
        for graph in graphs:
            checksum = zlib.crc32(ascii(self._get_fingerprint_fields(graph)).encode(), checksum)
        return checksum

    def _convert_to_tensors(self, arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    @abstractmethod
    def _compute_batch_loss(self, examples: Sequence[Any]) -> Tensor:
        """Return the sum of the losses of `examples`, one batch of the training set."""

    @abstractmethod
    def _compute_dev_metrics(self, graphs: Sequence[Graph]) -> dict[str, float]:
        """Return the dev metrics by name. The first one selects the best epoch."""

    @abstractmethod
    def _run_export_samples(self, graphs: Sequence[Graph]) -> None:
        """Run every stage of the network on these graphs."""

    @property
    def device(self) -> torch.device:
        """The device of this process."""
        return choose_device(self.args.device, DistributedContext.get_local_rank())

    @classmethod
    def build(
        cls, path: FilePath, train: GraphSource, build: bool = False, init: FilePath | None = None, **settings: Any
    ) -> Self:
        """Return an untrained parser, which `train` saves at `path`.

        Args:
            path: The model directory.
            train: The graphs from which the vocabularies are learned.
            build: Whether training may replace a model or checkpoint at `path`.
            init: A model to fine-tune.
            **settings: Fields of `SETTINGS`.

        Raises:
            ModelError: `path` is in use or is not writable.
            SettingsError: A setting is unknown, invalid or without effect.
        """
        path = resolve_directory_path(path)
        initial_model = None if init is None else ModelDirectory.open_model(init)
        check_model_path_unlocked(path)
        saved_versions = get_saved_versions(path)
        if not build and is_model(get_checkpoint_path(path)):
            raise ModelError(f"{path} has an unfinished run: resume it with --checkpoint, or start again with -b")
        if not build and is_model(path):
            raise ModelError(f"{path} is already a model: choose another path, or replace it with -b")
        args, settings = resolve_run_settings(cls.SETTINGS, cls.NAME, settings, initial_model)
        _configure_torch(args)
        graphs = load_dataset(train, "training")
        check_writable(path)
        check_writable(get_checkpoint_path(path))
        if initial_model is None:
            args = cls._apply_corpus_defaults(args, settings, graphs)
        torch.manual_seed(args.seed)
        parser = cls._get_parser_class(args)._create_parser(args, graphs, initial_model)
        # The training graphs may have determined a setting, such as the transition parser's framework.
        parser.args.check_requirements(settings)
        parser.path = path
        parser._cached_graphs = (train, graphs)
        parser._saved_versions = saved_versions
        parser._select_backend()
        return parser

    @classmethod
    def load(cls, path: FilePath | ModelDirectory, checkpoint: bool = False, **settings: Any) -> Self:
        """Load a saved or bundled model. With `checkpoint`, load the unfinished run, which `train` then resumes."""
        saved_versions = None
        if checkpoint:
            model_path = path.path.with_suffix("") if isinstance(path, ModelDirectory) else path
            check_model_path_unlocked(model_path)
            saved_versions = get_saved_versions(model_path)
        model_directory = (
            path
            if isinstance(path, ModelDirectory)
            else ModelDirectory.open_model(get_checkpoint_path(path) if checkpoint else path)
        )
        model_directory.check_parser(cls.NAME)
        with model_directory.wrap_load_errors():
            fixed_names = [name for name in cls.SETTINGS().get_portable_values() if name not in _MUTABLE_ON_RESUME]
            settings = model_directory.load_settings(cls.SETTINGS, {}).resolve_values(settings)
            args = model_directory.load_settings(cls.SETTINGS, settings, fixed_names if checkpoint else None)
            _configure_torch(args)
            parser_class = cls._get_parser_class(args)
            tensors = model_directory.load_weights()
            parser = parser_class(
                args,
                parser_class.TRANSFORM.from_state(model_directory.metadata["transform"]),
                model_directory.metadata["encoder"],
            )
            parser.model.load_state_dict(_select_weights(tensors))
            parser.history = model_directory.metadata["history"]
            parser._export_tensors = {name: tensors[name] for name in tensors if is_export_tensor(name)}
            if checkpoint:
                state = {name: torch.from_numpy(tensors[name]) for name in tensors if not is_weight(name)}
                parser.path = model_directory.path.with_suffix("")
                parser._checkpoint_state = (model_directory.metadata["checkpoint"], state)
                parser._saved_versions = saved_versions
        parser._select_backend()
        return parser

    def _select_backend(self) -> None:
        args = self.args
        if self._export_tensors and should_use_int8(args.device, args.precision):
            self.backend = OnnxInt8Backend(
                _convert_to_arrays(self.model.state_dict()) | dict(self._export_tensors), args.threads
            )
        elif args.precision == "int8":
            raise ModelError("--precision int8 requires a trained model that has an int8 export")
        else:
            self.backend = TorchBackend(self.model, args.precision)

    def train(
        self, train: GraphSource, dev: GraphSource, test: GraphSource | None = None, **settings: Any
    ) -> dict[str, float]:
        """Train, save the model of the best epoch, and return that epoch's dev scores.

        `settings` may change those of the training loop, such as `epochs` and `lr`. Pass any others to `build`.
        """
        if self.path is None:
            raise ModelError("this model has finished training: to fine-tune it, use build(path, train, init=model)")
        if changes := self.args.resolve_values(settings):
            mutable_names = _MUTABLE_ON_RESUME if self._checkpoint_state else _TRAINER_SETTINGS
            fixed_names = [name for name in self.args.list_names() if name not in mutable_names]
            args = self.args.apply_changes(changes, fixed_names, "this parser")
            args.check_requirements(changes)
            self.args = args
        path = self.path
        with lock_model_path(path):
            if is_main_process() and self._saved_versions not in (None, get_saved_versions(path)):
                raise ModelError(f"another run has written to {path} since this parser was built: choose another path")
            try:
                return self._train_and_save(path, train, dev, test)
            finally:
                self._saved_versions = get_saved_versions(path)

    def _train_and_save(
        self, path: Path, train: GraphSource, dev: GraphSource, test: GraphSource | None
    ) -> dict[str, float]:
        dev_graphs = load_dataset(dev, "dev", self.check_gold)
        test_graphs = None if test is None else load_dataset(test, "test", self.check_gold)
        cached_source, graphs = self._cached_graphs or (None, [])
        if cached_source != train:
            graphs = load_dataset(train, "training")
        with init_distributed_context(self.device) as context:
            progress = self._fit_model(graphs, dev_graphs, get_checkpoint_path(path), context)
        self.history = progress.history
        self.path = None
        if context.is_main_process:
            self.export(graphs)
            self.calibrate(dev_graphs)
            self.save(path)
            shutil.rmtree(get_checkpoint_path(path))
            logger.info(f"epoch {progress.best_epoch['epoch']} saved in {path}")
            if isinstance(self.backend, OnnxInt8Backend):
                logger.info(f"dev in int8: {format_dev_scores(self._compute_dev_metrics(dev_graphs))}")
            if test_graphs is not None:
                logger.info(f"test: {format_dev_scores(self._compute_dev_metrics(test_graphs))}")
        return progress.best_epoch

    def _fit_model(
        self, graphs: list[Graph], dev: list[Graph], checkpoint: Path, context: DistributedContext
    ) -> Progress:
        fingerprint = self._compute_data_fingerprint(graphs, dev)
        if self.args.prune:
            self._synchronize_widths(context)
        trainer = Trainer(self.model, self.args, self._get_learning_rates(), self._compute_batch_loss, context)
        if self._checkpoint_state:
            record, state = self._checkpoint_state
            if record["data"] not in (None, fingerprint):
                raise InputError(f"the run in {checkpoint} had other training or dev data")
            trainer.restore_state(Progress(**record["progress"]), state)
            logger.info(f"resuming at epoch {trainer.progress.epoch}, step {trainer.progress.step}")
        data = self._build_training_set(graphs, self.args.update_steps * context.world_size)
        self._cached_graphs = self._checkpoint_state = None
        logger.info(f"{data.sentence_count:,} training sentences per epoch, {len(dev):,} dev graphs; {self.args}")

        def save_checkpoint() -> None:
            if context.is_main_process:
                record = {"progress": dataclasses.asdict(trainer.progress), "data": fingerprint}
                self._write_model(
                    checkpoint,
                    {"checkpoint": record},
                    _convert_to_arrays(self.model.state_dict() | trainer.serialize_state()),
                )

        trainer.run_training(
            data, lambda: context.broadcast_main_result(lambda: self._compute_dev_metrics(dev)), save_checkpoint
        )
        return trainer.progress

    def export(self, data: GraphSource) -> None:
        """Export the model to int8, with scales calibrated on `data`. Call this again after changing the weights."""
        from supar_eds.training.onnx_export import export_model

        graphs = load_dataset(data, "sample")

        def run_samples(backend: InferenceBackend) -> None:
            self.backend = backend
            self._run_export_samples(graphs[:: max(1, len(graphs) // _EXPORT_SAMPLE_COUNT)])

        self.model.cpu()
        try:
            self._export_tensors = export_model(self.model, run_samples)
        except Exception as error:  # An encoder can raise any error, and the trained weights must still be saved.
            self._export_tensors = {}
            logger.warning(f"the model has no int8 export, and will run on torch: {str(error).strip()[:200]!r}")
        finally:
            self.model.to(self.device)
        self._select_backend()

    def calibrate(self, dev: GraphSource) -> None:
        """Fit the predicted probabilities to `dev`. The base class does nothing."""

    def save(self, path: FilePath, small: bool = False) -> None:
        """Write the model to `path`.

        If `small`, the weights are stored in 8 bits, and a model with adapters omits those that are on the hub.
        """
        check_model_path_unlocked(path)
        weights = _convert_to_arrays(self.model.state_dict())
        extra_metadata = {}
        if small and self.args.lora_rank and (hub := HubWeights.find_cached(self.args.bert, weights)):
            weights = {name: value for name, value in weights.items() if name not in hub.names}
            extra_metadata = {"hub": hub._asdict()}
        self._write_model(
            Path(path), extra_metadata, (quantize_weights(weights) if small else weights) | dict(self._export_tensors)
        )
        if self.path == resolve_directory_path(path):
            self._saved_versions = get_saved_versions(path)

    def save_checkpoint(self, path: FilePath) -> None:
        """Write a checkpoint of the current weights, from which `load(path, checkpoint=True).train(...)` continues.

        Unless this parser was itself loaded from a checkpoint, the run starts at epoch 1 with a new optimizer.
        """
        check_model_path_unlocked(path)
        record, state = self._checkpoint_state or ({"progress": dataclasses.asdict(Progress()), "data": None}, {})
        self._write_model(
            get_checkpoint_path(path), {"checkpoint": record}, _convert_to_arrays(self.model.state_dict() | state)
        )
        if self.path == resolve_directory_path(path):
            self._saved_versions = get_saved_versions(path)

    def _write_model(
        self, directory: Path, extra_metadata: Mapping[str, Any], weights: Mapping[str, np.ndarray]
    ) -> None:
        content = {
            "parser": self.NAME,
            "settings": self.args.get_portable_values(),
            "history": self.history,
            **extra_metadata,
        }
        write_model(
            directory,
            content | {"encoder": self.encoder_config, "transform": self.transform.serialize_state()},
            weights,
        )


def _configure_torch(args: Settings) -> None:
    device = choose_device(args.device, DistributedContext.get_local_rank())
    if args.device == "0" and device.type == "cpu":
        logger.warning("device is 0, but no GPU is available: using the CPU")
    if args.threads is not None:
        torch.set_num_threads(args.threads)


def _select_weights(tensors: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(tensors[name]) for name in tensors if is_weight(name)}


def _convert_to_arrays(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
