"""Construction of the encoder that the settings specify."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from supar.modules import CharLSTM
from torch import Tensor

from supar_eds.errors import InputError, ModelError
from supar_eds.nn.lstm import LstmEncoder, WordEmbedding
from supar_eds.nn.pretrained import PretrainedEncoder, fetch_encoder, fetch_tokenizer, truncate_encoder_config
from supar_eds.preprocessing.encoder_input import EncoderInputBuilder
from supar_eds.preprocessing.subwords import MAX_SUBWORDS_PER_TOKEN, SubwordTokenizer
from supar_eds.preprocessing.word_tables import CHAR, RESERVED_TOKENS, UNKNOWN_ROW, WordTables
from supar_eds.preprocessing.word_vectors import read_vectors
from supar_eds.settings.encoder import EncoderSettings, LstmSettings
from supar_eds.storage.model_directory import BUNDLED_MODELS_DIRECTORY, ModelDirectory, is_model, is_weight
from supar_eds.storage.quantization import is_adapter, merge_adapter

Encoder = PretrainedEncoder | LstmEncoder


class PretrainedParts(NamedTuple):
    """The input builder, encoder configuration and pretrained weights of a new model."""

    input_builder: EncoderInputBuilder
    config: dict[str, Any]
    weights: dict[str, Tensor]
    """Keyed by a suffix of each parameter's name in the model."""


def fetch_pretrained(args: EncoderSettings) -> PretrainedParts:
    """Load the pretrained encoder and word vectors that `args` name."""
    tokenizer = None
    tables = None
    weights = {}
    config: dict[str, Any] = {}
    if (columns := args.word_columns) is not None:
        words: Sequence[str] = ()
        vectors = np.zeros((0, 0), np.float32)
        if args.embed:
            words, vectors = read_vectors(args.embed)
            scaled_vectors = np.pad(vectors / (vectors.std() or 1), ((len(RESERVED_TOKENS), 0), (0, 0)))
            if args.unk:
                if args.unk not in words:
                    raise InputError(f"there is no vector for --unk {args.unk!r}", args.embed)
                scaled_vectors[UNKNOWN_ROW] = scaled_vectors[len(RESERVED_TOKENS) + words.index(args.unk)]
            weights["pretrained.weight"] = torch.from_numpy(scaled_vectors)
        tables = WordTables.create_empty(columns, words, vectors.shape[1])
        tables.max_characters = args.fix_len or tables.max_characters
    if args.needs_bert:
        tokenizer, config, bert = fetch_bert(args)
        weights |= {f"bert.{name}": value for name, value in bert.items()}
    return PretrainedParts(EncoderInputBuilder(tokenizer, tables), config, weights)


def fetch_bert(args: EncoderSettings) -> tuple[SubwordTokenizer, dict[str, Any], dict[str, Tensor]]:
    """Return the tokenizer, configuration and weights of `args.bert`, truncated to `args.bert_depth` layers."""
    tokenizer, config, weights = _fetch_untruncated_bert(args.bert)
    tokenizer.max_token_subwords = args.fix_len or MAX_SUBWORDS_PER_TOKEN
    return tokenizer, truncate_encoder_config(config, args.bert_depth) if args.bert_depth else config, weights


def _fetch_untruncated_bert(name: str) -> tuple[SubwordTokenizer, dict[str, Any], dict[str, Tensor]]:
    """Load an encoder from the Hugging Face hub, a local directory or a supar_eds model."""
    if not is_model(Path(name)) and not is_model(BUNDLED_MODELS_DIRECTORY / name):
        return fetch_tokenizer(name), *fetch_encoder(name)
    model_directory = ModelDirectory.open_model(name)
    with model_directory.wrap_load_errors():
        tokenizer = EncoderInputBuilder.from_state(model_directory.metadata["transform"]).subword_tokenizer
        tensors = model_directory.load_weights()
        if tokenizer is None:
            raise ModelError(f"{name} has no pretrained encoder")
        names = {key.partition(".bert.")[2]: key for key in tensors if is_weight(key) and ".bert." in key}
        weights = {
            suffix: torch.from_numpy(merge_adapter(tensors, key))
            for suffix, key in names.items()
            if not is_adapter(key)
        }
        return tokenizer, model_directory.metadata["encoder"], weights


def build_pretrained_encoder(args: EncoderSettings, config: dict[str, Any], n_features: int) -> PretrainedEncoder:
    """Return an encoder with the architecture `config` and random weights."""
    return PretrainedEncoder(
        config,
        n_features,
        args.bert_dropout,
        args.word_dropout,
        args.bert_pooling,
        args.scalar_mix,
        lora_rank=args.lora_rank,
        int8_training=args.int8_training,
        train_embeddings=args.train_embeddings,
        **_get_pooling_options(args),
    )


def _get_pooling_options(args: EncoderSettings) -> dict[str, Any]:
    return {
        "mixed_layer_count": args.n_bert_layers,
        "mix_dropout": args.mix_dropout,
        "max_token_subwords": args.fix_len or MAX_SUBWORDS_PER_TOKEN,
    }


def build_encoder(
    args: LstmSettings, input_builder: EncoderInputBuilder, config: dict[str, Any], n_features: int
) -> Encoder:
    """Return a BiLSTM encoder if `input_builder` has word tables, and otherwise a transformer encoder."""
    if (tables := input_builder.word_tables) is None:
        return build_pretrained_encoder(args, config, n_features)
    chars = bert = None
    if CHAR in tables.tables:
        chars = CharLSTM(
            len(tables.tables[CHAR]),
            args.n_char_embed,
            args.n_char_hidden,
            args.n_feat_embed,
            dropout=args.char_dropout,
        )
    if input_builder.subword_tokenizer:
        # As a feature it stays frozen, as in SuPar.
        bert = PretrainedEncoder(
            config, n_features, 0.0, 0.0, args.bert_pooling, scalar_mix=True, frozen=True, **_get_pooling_options(args)
        )
    embedding = WordEmbedding(tables, args.n_embed, args.n_feat_embed, args.word_dropout, args.n_embed_proj)
    sizes = args.n_feat_embed, args.n_lstm_hidden, args.n_lstm_layers
    return LstmEncoder(embedding, chars, bert, n_features, *sizes, args.lstm_dropout, args.embed_dropout)
