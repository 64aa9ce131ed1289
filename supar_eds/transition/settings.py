"""The transition parser's settings."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Self

from supar_eds.errors import SettingsError
from supar_eds.settings.base import Requirement, Settings, declare_beam_size, declare_setting, override_default
from supar_eds.settings.encoder import LstmSettings

FRAMEWORK_NAMES = ("dm", "psd", "eds", "ucca", "amr")
_REQUIRES_EDS = Requirement("EDS graphs", lambda args: args.framework in (None, "eds"))
# The UCCA and AMR corpora have a few thousand sentences. These are the settings of their scores in the manual.
FRAMEWORK_DEFAULTS: dict[str, dict[str, Any]] = {
    "ucca": {
        "bert": "FacebookAI/roberta-base",
        "epochs": 7,
        "batch_size": 400,
        "head_lr": 1.2e-3,
        "unfreeze": 0.0,
        "dropout": 0.2,
        "bert_dropout": 0.1,
    },
    "amr": {"epochs": 10, "patience": 10},
}


@dataclass(frozen=True)
class TransitionSettings(LstmSettings):
    """The settings of `TransitionParser`."""

    framework: str | None = declare_setting(
        None,
        "graph framework; if unset, the one that the training file declares. ucca and amr change some defaults",
        value_type=str,
        choices=FRAMEWORK_NAMES,
        scope="network",
    )
    n_vertex_hidden: int = declare_setting(
        256, "width of a token's or node's vector, and of the scorer", minimum=4, scope="network"
    )
    n_stack_hidden: int = declare_setting(96, "width of each stack LSTM", minimum=1, scope="network")
    semi: str | None = declare_setting(
        None, "for EDS, a SEM-I file that lists the grammar's predicates", value_type=str, requires=_REQUIRES_EDS
    )
    beam_size: int = declare_beam_size()
    bert_pooling: str = override_default(LstmSettings, "bert_pooling", "first")
    scalar_mix: bool = override_default(LstmSettings, "scalar_mix", True)
    unfreeze: float = override_default(Settings, "unfreeze", 0.05)

    def apply_framework_defaults(self, framework: str, given_names: Container[str]) -> Self:
        """Return a copy with the defaults of `framework`, except those in `given_names`. A BiLSTM has none."""
        defaults = FRAMEWORK_DEFAULTS.get(framework, {}) if self.encoder == "bert" else {}
        return self.apply_changes({name: value for name, value in defaults.items() if name not in given_names})

    def check_compatibility(self) -> None:
        """Raise `SettingsError` if settings conflict, or if `feat` requires annotations that plain text lacks."""
        super().check_compatibility()
        if {"tag", "lemma"} & set(self.feat):
            raise SettingsError("this parser reads plain text, which has no tags or lemmas for --feat")
