"""The settings of the encoders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from supar_eds.errors import SettingsError
from supar_eds.settings.base import LSTM_ENCODER, TRAINED_ENCODER, Requirement, Settings, declare_setting

_PRETRAINED_ENCODER = Requirement("--encoder bert, or --feat bert for a BiLSTM", lambda args: args.needs_bert)
_LAYER_MIX = Requirement(
    "--n-bert-layers, --scalar-mix or --feat bert",
    lambda args: args.needs_bert and (args.scalar_mix or args.n_bert_layers is not None or args.encoder != "bert"),
)
_TRAINED_MATRICES = Requirement(
    "--encoder bert without --lora-rank", lambda args: TRAINED_ENCODER.is_satisfied(args) and not args.lora_rank
)
_ADAPTERS = Requirement("--lora-rank", lambda args: TRAINED_ENCODER.is_satisfied(args) and bool(args.lora_rank))
_WORD_VECTORS = Requirement("--embed", lambda args: args.word_columns is not None and bool(args.embed))
_WORD_TABLES = Requirement("--encoder lstm, not --encoder bert", lambda args: args.word_columns is not None)
_WORD_FEATURES = Requirement(
    "--encoder lstm with at least one --feat",
    lambda args: args.word_columns is not None and (bool(args.word_columns) or args.needs_bert),
)
_CHAR_FEATURE = Requirement("--encoder lstm with --feat char", lambda args: "char" in (args.word_columns or ()))


@dataclass(frozen=True)
class EncoderSettings(Settings):
    """The settings of the encoder, which every parser's settings extend."""

    INHERITED_NAMES: ClassVar[tuple[str, ...]] = ()
    """The settings, besides those of scope `network`, that `--init` takes from its model."""
    ENCODER_DEPENDENT_NAMES: ClassVar[tuple[str, ...]] = ()
    """The parser's `network` settings that may change with `--new-encoder`."""

    encoder: str = declare_setting(
        "bert", "a pretrained encoder, or a BiLSTM", choices=("bert", "lstm"), scope="network"
    )
    bert: str = declare_setting(
        "sentence-transformers/all-MiniLM-L6-v2",
        "Hugging Face encoder, or a supar_eds model",
        scope="network",
        requires=_PRETRAINED_ENCODER,
    )
    bert_pooling: str = declare_setting(
        "ends",
        "subwords that represent a token",
        choices=("ends", "first", "last", "mean"),
        scope="network",
        requires=_PRETRAINED_ENCODER,
    )
    scalar_mix: bool = declare_setting(
        False, "use a learned mix of the encoder's layers, not the last", scope="network", requires=TRAINED_ENCODER
    )
    n_bert_layers: int | None = declare_setting(
        None,
        "use a learned mix of this many top layers; 0 means all",
        value_type=int,
        scope="network",
        requires=_PRETRAINED_ENCODER,
    )
    mix_dropout: float = declare_setting(0.0, "dropout of the weights of that mix", upper_bound=1, requires=_LAYER_MIX)
    fix_len: int | None = declare_setting(
        None,
        "maximum subwords or characters per token; if unset, 12 and 20",
        value_type=int,
        minimum=2,
        upper_bound=257,
        scope="network",
    )
    bert_depth: int | None = declare_setting(
        None,
        "keep only this many of the encoder's layers",
        value_type=int,
        minimum=1,
        scope="network",
        requires=_PRETRAINED_ENCODER,
    )
    lora_rank: int = declare_setting(
        0, "freeze the encoder's matrices, and train adapters of this rank", scope="network", requires=TRAINED_ENCODER
    )
    int8_training: bool = declare_setting(
        False, "on an x86 CPU, multiply by the encoder's frozen matrices in int8 during training", requires=_ADAPTERS
    )
    train_embeddings: bool = declare_setting(
        False, "fine-tune the pretrained encoder's subword embeddings too", requires=TRAINED_ENCODER
    )
    prune: float = declare_setting(
        0.0,
        "before training, remove this fraction of the weights of the encoder's layers, as whole heads and units",
        upper_bound=1,
        requires=_TRAINED_MATRICES,
    )
    new_encoder: bool = declare_setting(
        False, "with --init, replace the model's encoder with --bert", requires=TRAINED_ENCODER
    )
    embed: str | None = declare_setting(
        None, "word vectors, as a GloVe or word2vec text file", value_type=str, scope="network", requires=_WORD_TABLES
    )
    unk: str | None = declare_setting(
        None,
        "the word in --embed whose vector unknown words get",
        value_type=str,
        scope="network",
        requires=_WORD_VECTORS,
    )
    n_embed: int = declare_setting(
        100, "width of a word's embedding", minimum=1, scope="network", requires=_WORD_TABLES
    )
    n_feat_embed: int = declare_setting(
        100, "width of each other feature", minimum=1, scope="network", requires=_WORD_FEATURES
    )
    min_freq: int = declare_setting(2, "rarer words share one embedding", minimum=1, requires=_WORD_TABLES)
    dropout: float = declare_setting(0.1, "dropout above the encoder", upper_bound=1)
    bert_dropout: float = declare_setting(
        0.0, "dropout inside the pretrained encoder", upper_bound=1, requires=TRAINED_ENCODER
    )
    word_dropout: float = declare_setting(0.05, "fraction of words or subwords dropped in training", upper_bound=1)

    @property
    def needs_bert(self) -> bool:
        """Whether the model includes a pretrained transformer."""
        return self.encoder == "bert"

    @property
    def word_columns(self) -> Sequence[str] | None:
        """The embedded columns besides the word, or `None` if the model has no word embeddings."""
        raise NotImplementedError


@dataclass(frozen=True)
class LstmSettings(EncoderSettings):
    """Encoder settings that include those of the BiLSTM encoder."""

    feat: tuple[str, ...] = declare_setting(
        ("char",),
        "input features of the BiLSTM besides words",
        choices=("tag", "char", "lemma", "bert"),
        scope="network",
        short_flag="-f",
        requires=LSTM_ENCODER,
    )
    n_embed_proj: int | None = declare_setting(
        None,
        "unless equal to --n-embed, project --embed to this width and concatenate it",
        value_type=int,
        minimum=1,
        scope="network",
        requires=_WORD_VECTORS,
    )
    embed_dropout: float = declare_setting(
        0.0, "independent dropout of a token's word and feature embeddings", upper_bound=1, requires=LSTM_ENCODER
    )
    char_dropout: float = declare_setting(
        0.0, "dropout after the BiLSTM over characters", upper_bound=1, requires=_CHAR_FEATURE
    )
    n_char_embed: int = declare_setting(
        50, "width of a character's embedding", minimum=1, scope="network", requires=_CHAR_FEATURE
    )
    n_char_hidden: int = declare_setting(
        100, "width of the BiLSTM over characters", minimum=2, scope="network", requires=_CHAR_FEATURE
    )
    n_lstm_hidden: int = declare_setting(
        256, "width of each direction of the BiLSTM", minimum=1, scope="network", requires=LSTM_ENCODER
    )
    n_lstm_layers: int = declare_setting(3, "layers of the BiLSTM", scope="network", requires=LSTM_ENCODER)
    lstm_dropout: float = declare_setting(
        0.2, "dropout before each layer of the BiLSTM", upper_bound=1, requires=LSTM_ENCODER
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_char_hidden % 2:
            raise SettingsError(f"n_char_hidden must be even, not {self.n_char_hidden}")

    @property
    def needs_bert(self) -> bool:
        """Whether a pretrained transformer is the encoder or a feature."""
        return self.encoder == "bert" or "bert" in self.feat

    @property
    def word_columns(self) -> Sequence[str] | None:
        """The features that have embedding tables, or `None` for a transformer encoder."""
        return None if self.encoder == "bert" else [name for name in self.feat if name != "bert"]
