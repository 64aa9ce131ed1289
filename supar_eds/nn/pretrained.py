"""Any Hugging Face encoder, as one vector for each token."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from safetensors import SafetensorError
from supar.modules import ScalarMix
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from supar_eds.errors import ModelError, SettingsError
from supar_eds.nn.adapters import add_adapters
from supar_eds.nn.attention import compute_transformers_attention
from supar_eds.nn.layer_widths import WIDTHS_KEY, apply_saved_widths
from supar_eds.preprocessing.subwords import MAX_SUBWORDS_PER_TOKEN, SubwordTokenizer
from supar_eds.storage.hub import describe_hub_error, prepare_download

_MAX_WINDOW_SUBWORDS = 512
# The forward pass of these architectures does not synchronize with the host while a CUDA graph is captured.
_CAPTURABLE_MODEL_TYPES = ("bert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta")
# cuDNN's backend is left out because it compiles a plan for each input shape.
_ATTENTION_BACKENDS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@contextmanager
def _use_transformers(name: str) -> Iterator[Any]:
    """Import and yield `transformers`, silence its loading reports, and convert its errors to `ModelError`."""
    import transformers

    verbosity = transformers.logging.get_verbosity()
    # Show download progress only on a terminal.
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        yield transformers
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"cannot load the encoder {name}: {describe_hub_error(error)}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def fetch_tokenizer(name: str) -> SubwordTokenizer:
    """Load the tokenizer of the encoder `name`, from the hub or a directory."""
    prepare_download(name, "config.json")
    with _use_transformers(name) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ModelError(f"the encoder {name} has no tokenizer that the `tokenizers` library can run")
    # If the tokenizer files are missing, transformers creates a tokenizer with only special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError(f"the encoder {name} has no tokenizer: save the tokenizer in the same directory")

    def get_special_id(*roles: str) -> int:
        ids = (getattr(tokenizer, f"{role}_token_id") for role in roles)
        return next((index for index in ids if index is not None), 0)

    state = json.loads(tokenizer.backend_tokenizer.to_str())
    # RoBERTa's positions start at 2, and some encoders have -1 for no limit.
    position_count = getattr(config, "max_position_embeddings", -1)
    window = min(position_count - 2, _MAX_WINDOW_SUBWORDS) if position_count > 0 else _MAX_WINDOW_SUBWORDS
    start = get_special_id("cls", "bos", "pad")
    return SubwordTokenizer(
        state, start, get_special_id("sep", "eos"), get_special_id("unk"), window, prefix_attached_tokens=False
    )


def fetch_encoder(name: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the configuration and weights of the encoder `name`, from the hub or a directory."""
    prepare_download(name, "config.json")
    with _use_transformers(name) as transformers:
        model, loading_info = transformers.AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    if missing := sorted(key for key in loading_info["missing_keys"] if not key.startswith("pooler.")):
        raise ModelError(f"the encoder {name} lacks {len(missing)} of its weights, such as {missing[0]}")
    if model.config.is_encoder_decoder:
        raise ModelError(f"{name} is an encoder-decoder model; name an encoder, such as roberta-base")
    _check_forward_pass(name, model)
    return json.loads(model.config.to_json_string()), model.state_dict()


def _run_encoder(model: Any, embeddings: Tensor, piece_mask: Tensor, output_hidden_states: bool) -> Any:
    # XLNet subtracts the mask from 1.0, which torch rejects for a boolean tensor.
    if model.config.model_type == "xlnet":
        piece_mask = piece_mask.to(embeddings.dtype)
    return model(inputs_embeds=embeddings, attention_mask=piece_mask, output_hidden_states=output_hidden_states)


@torch.no_grad()
def _check_forward_pass(name: str, model: Any) -> None:
    """Reject an architecture that does not map input embeddings and a mask to one vector for each piece."""
    pieces = torch.zeros(2, 8, dtype=torch.long)
    try:
        output = _run_encoder(model, model.get_input_embeddings()(pieces), pieces == 0, False)
        output.last_hidden_state.reshape(*pieces.shape, model.config.hidden_size)
    except Exception as error:  # Each architecture raises its own error types.
        raise ModelError(
            f"the encoder {name} has the unsupported architecture {model.config.model_type}: "
            f"its forward pass on input embeddings raises {type(error).__name__}: {str(error)[:200]}"
        ) from error


def truncate_encoder_config(config: dict[str, Any], depth: int) -> dict[str, Any]:
    """Return `config` with only its lowest `depth` layers."""
    with _use_transformers(config["model_type"]) as transformers:
        settings = transformers.AutoConfig.for_model(**config)
    if depth > settings.num_hidden_layers:
        raise SettingsError(f"bert_depth is {depth}, and the encoder has only {settings.num_hidden_layers} layers")
    layer_settings = {"layer_types": config["layer_types"][:depth]} if config.get("layer_types") else {}
    return config | layer_settings | {settings.attribute_map.get("num_hidden_layers", "num_hidden_layers"): depth}


class PretrainedEncoder(nn.Module):
    """A Hugging Face encoder with subword pooling. It is built from `config` alone, so a saved model loads offline."""

    def __init__(
        self,
        config: dict[str, Any],
        n_features: int,
        dropout: float,
        word_dropout: float,
        pooling: str,
        scalar_mix: bool,
        frozen: bool = False,
        lora_rank: int = 0,
        int8_training: bool = False,
        train_embeddings: bool = False,
        mixed_layer_count: int | None = None,
        mix_dropout: float = 0.0,
        max_token_subwords: int = MAX_SUBWORDS_PER_TOKEN,
    ) -> None:
        super().__init__()
        # Attention dropout is disabled: on a CPU, sampling its masks is slow.
        dropout_rates = {
            key: 0.0 if "att" in key else dropout
            for key, value in config.items()
            if "drop" in key and "layer" not in key and isinstance(value, float)
        }
        with _use_transformers(config["model_type"]) as transformers:
            settings = transformers.AutoConfig.for_model(**{**config, **dropout_rates})
            # At sentence lengths, eager attention is faster on a CPU than the fused kernel, especially in bf16.
            self.bert = transformers.AutoModel.from_config(
                settings, attn_implementation="eager", trust_remote_code=False, dtype=torch.float32
            )
        if getattr(self.bert, "pooler", None) is not None:
            self.bert.pooler = None
        if WIDTHS_KEY in config:
            apply_saved_widths(self.bert, config[WIDTHS_KEY])
        if lora_rank:
            add_adapters(self.bert, lora_rank, int8_training)
        piece_embed = self.bert.get_input_embeddings().requires_grad_(train_embeddings)
        self.feature_embed = nn.Embedding(n_features, piece_embed.embedding_dim)
        nn.init.zeros_(self.feature_embed.weight)
        self.word_dropout = word_dropout
        self.pooling = pooling
        self.max_token_subwords = max_token_subwords
        self._attention_implementation = "eager"
        self.n_out: int = settings.hidden_size
        if frozen:
            self.requires_grad_(False)
        self._parameter_levels = _list_parameter_levels(self)
        self.n_layers = max((level for level, _ in self._parameter_levels), default=0)
        self.mix = None
        if mixed_layer_count is not None:
            layer_count = min(mixed_layer_count or settings.num_hidden_layers, settings.num_hidden_layers)
            self.mix = ScalarMix(layer_count, mix_dropout)
        elif scalar_mix:
            self.mix = ScalarMix(settings.num_hidden_layers, mix_dropout)
            # The top layers start with most of the weight.
            self.mix.weights.data = torch.arange(settings.num_hidden_layers, dtype=torch.float32)

    @property
    def is_capturable(self) -> bool:
        """Whether a CUDA graph can capture the forward pass."""
        return self.bert.config.model_type in _CAPTURABLE_MODEL_TYPES

    def _select_attention(self, device: torch.device) -> None:
        """Use fused attention on a GPU and for export, and plain matrix products on a CPU."""
        implementation = "sdpa" if device.type == "cuda" and self.is_capturable else "eager"
        if torch.jit.is_tracing() and self.is_capturable:
            implementation = _register_traced_attention()
        if implementation != self._attention_implementation:
            self.bert.set_attn_implementation(implementation)
            self._attention_implementation = implementation

    def set_trainable_fraction(self, fraction: float) -> None:
        """Train only the top `fraction` of the layers. The embeddings count as the lowest layer."""
        for level, value in self._parameter_levels:
            value.requires_grad_(self.n_layers - level < fraction * (self.n_layers + 1))

    def embed_inputs(self, pieces: Tensor, piece_mask: Tensor, features: Tensor, *token_bounds: Tensor) -> Tensor:
        """Return the transformer's input [n_windows, n_pieces, n_embed], for the arguments of `forward`."""
        x = self.bert.get_input_embeddings()(pieces)
        if self.training and self.word_dropout:
            x = x * (torch.rand(*pieces.shape, 1, device=x.device) >= self.word_dropout)
        return x + self.feature_embed(features).sum(2)

    def forward(self, pieces: Tensor, piece_mask: Tensor, features: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """Return a vector for each token. `first` and `last` index its subwords in the flattened windows."""
        x = self.embed_inputs(pieces, piece_mask, features)
        self._select_attention(x.device)
        with sdpa_kernel(_ATTENTION_BACKENDS) if x.is_cuda else nullcontext():
            output = _run_encoder(self.bert, x, piece_mask, bool(self.mix))
        x = (self.mix(output.hidden_states[-self.mix.n_layers :]) if self.mix else output.last_hidden_state).flatten(
            0, 1
        )
        # [batch_size, n_tokens, n_out]
        if self.pooling == "first":
            return nn.functional.embedding(first, x)
        if self.pooling == "last":
            return nn.functional.embedding(last, x)
        if self.pooling == "mean":
            return self._average_subwords(x, first, last)
        return (nn.functional.embedding(first, x) + nn.functional.embedding(last, x)) / 2

    def _average_subwords(self, x: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """Return the mean of the rows `first` to `last` of `x`, for each token."""
        first = first.unsqueeze(-1)
        counts = last.unsqueeze(-1) - first + 1
        offsets = torch.arange(self.max_token_subwords, device=x.device)
        is_subword = offsets < counts
        rows = nn.functional.embedding(first + offsets * is_subword, x)
        return (rows * (is_subword.to(x.dtype) / counts).unsqueeze(-1)).sum(2)


def _register_traced_attention() -> str:
    """Register the attention function for export with `transformers`, and return the implementation's name."""
    from transformers import AttentionInterface, AttentionMaskInterface

    name = "supar_eds_traced"
    AttentionInterface.register(name, compute_transformers_attention)
    AttentionMaskInterface.register(name, AttentionMaskInterface()["eager"])
    return name


def _list_parameter_levels(encoder: nn.Module) -> list[tuple[int, nn.Parameter]]:
    """Return each trainable parameter with its layer number, from 1. Parameters outside the layers have 0."""
    trainable = [(name, value) for name, value in encoder.named_parameters() if value.requires_grad]
    return [(int(match[1]) + 1 if (match := re.search(r"\.(\d+)\.", name)) else 0, value) for name, value in trainable]
