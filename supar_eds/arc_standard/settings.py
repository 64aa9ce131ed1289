"""The arc-standard parser's settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from supar_eds.settings.base import Settings, declare_beam_size, declare_setting, override_default
from supar_eds.settings.encoder import EncoderSettings


@dataclass(frozen=True)
class ArcStandardSettings(EncoderSettings):
    """The settings of `ArcStandardParser`."""

    INHERITED_NAMES = ("lang",)

    encoder: str = declare_setting(
        "static", "word vectors: embeddings, or a pretrained encoder's", choices=("static", "bert"), scope="network"
    )
    tags: tuple[str, ...] = declare_setting(
        ("upos", "xpos"),
        "tag columns to use as input, if the training data has them",
        choices=("feats", "upos", "xpos"),
        scope="network",
    )
    n_hidden: int = declare_setting(200, "width of each hidden layer", minimum=1, scope="network")
    n_layers: int = declare_setting(1, "number of hidden layers", minimum=1, scope="network")
    n_token_hidden: int = declare_setting(96, "width of a word's vector with its tags", minimum=1, scope="network")
    dynamic_oracle: bool = declare_setting(False, "also train on the configurations after the model's own errors")
    beam_size: int = declare_beam_size()
    lang: str | None = declare_setting(None, "Stanza's language for raw text, such as en", value_type=str, scope="run")
    n_feat_embed: int = override_default(EncoderSettings, "n_feat_embed", 32)
    dropout: float = override_default(EncoderSettings, "dropout", 0.2)
    word_dropout: float = override_default(EncoderSettings, "word_dropout", 0.1)
    epochs: int = override_default(Settings, "epochs", 10)

    @property
    def word_columns(self) -> Sequence[str]:
        """The per-word features that are embedded in addition to the form."""
        return (*self.tags, "suffix")
