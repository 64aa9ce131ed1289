"""Settings: declared once as dataclass fields, and read from flags, config files and model files."""

import configparser
import dataclasses
import difflib
import math
import os
import re
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from supar_eds.errors import InputError, SettingsError
from supar_eds.formats.common.files import open_text_file


class Requirement(NamedTuple):
    """The condition on the other settings under which a setting has an effect."""

    description: str
    """Completes "--flag requires ..." in the error message."""
    is_satisfied: Callable[[Any], bool]
    """Takes the complete settings."""


TRAINED_ENCODER = Requirement("--encoder bert", lambda args: args.encoder == "bert")
LSTM_ENCODER = Requirement("--encoder lstm", lambda args: args.encoder == "lstm")
_DECAY = Requirement("--encoder lstm with --decay", lambda args: args.has_exponential_decay)
_LINEAR_SCHEDULE = Requirement("the linear schedule, not --decay", lambda args: not args.has_exponential_decay)
_SEPARATE_RATES = Requirement(
    "--encoder bert without --lr-rate, or no --lr for another encoder, since these flags set the same rate",
    lambda args: args.lr_rate is None if args.encoder == "bert" else args.lr is None,
)


def declare_setting(
    default: Any,
    description: str,
    *,
    value_type: type | None = None,
    choices: tuple[str, ...] | None = None,
    minimum: float = 0,
    upper_bound: float = math.inf,
    short_flag: str | None = None,
    scope: str = "training",
    requires: Requirement | None = None,
) -> Any:
    """Declare a setting as a dataclass field.

    Args:
        scope: A `network` setting shapes the weights; a `run` setting may change whenever a model is used.
        requires: The condition under which the setting has an effect. Without it, giving the setting is an error.
    """
    metadata = {
        "description": description,
        "choices": choices,
        "minimum": minimum,
        "upper_bound": upper_bound,
        "short_flag": short_flag,
        "scope": scope,
    }
    return dataclasses.field(
        default=default, metadata={"value_type": value_type or type(default), "requires": requires, **metadata}
    )


def declare_beam_size() -> Any:
    """Declare the `beam_size` setting of a parser that has beam search."""
    return declare_setting(
        1, "derivations kept for each sentence; 1 is greedy decoding", minimum=1, upper_bound=129, scope="run"
    )


def override_default(settings: type[Settings], name: str, default: Any) -> Any:
    """Redeclare the setting `name` of `settings` with another default."""
    return dataclasses.field(default=default, metadata=settings.__dataclass_fields__[name].metadata)


@dataclass(frozen=True)
class Settings:
    """The training and prediction settings that all the parsers share."""

    FOREIGN_KEYS: ClassVar[Container[str]] = ()
    """The config keys that are not settings, but that `translate_values` accepts."""
    FOREIGN_FLAGS: ClassVar[Mapping[str, type]] = {}
    """The value types of those that are also flags."""
    FOREIGN_TRAINING_NAMES: ClassVar[Collection[str]] = ()
    """The settings that `evaluate` and `predict` skip in a config file, because the model has its saved values."""

    device: str = declare_setting("auto", "GPU ids, or -1 for the CPU", short_flag="-d", scope="machine")
    threads: int | None = declare_setting(
        None, "CPU threads; one per core if unset", value_type=int, minimum=1, short_flag="-t", scope="machine"
    )
    precision: str = declare_setting(
        "auto", "numeric precision", choices=("auto", "fp32", "bf16", "int8"), scope="machine"
    )
    cuda_graphs: bool = declare_setting(False, "on a GPU, replay training steps as CUDA graphs", scope="machine")
    seed: int = declare_setting(1, "seed for all random choices", short_flag="-s", upper_bound=2**32, scope="run")
    batch_size: int | None = declare_setting(
        None,
        "subwords per batch; if unset, 1000, or fewer for a small corpus",
        value_type=int,
        minimum=1,
        scope="run",
    )
    buckets: int = declare_setting(128, "length buckets that training batches are drawn from", minimum=1, scope="run")
    epochs: int = declare_setting(6, "passes over the training data", minimum=1)
    patience: int = declare_setting(5, "stop after this many epochs without a better dev score", minimum=1)
    update_steps: int = declare_setting(1, "split each batch into this many parts, to save memory", minimum=1)
    lr: float | None = declare_setting(
        None,
        "the pretrained encoder's learning rate, by its width if unset; without one, every layer's",
        value_type=float,
    )
    head_lr: float = declare_setting(1.5e-3, "the learning rate of all other layers", requires=_SEPARATE_RATES)
    lr_rate: float | None = declare_setting(
        None, "instead of --head-lr, that rate as a multiple of --lr", value_type=float, requires=TRAINED_ENCODER
    )
    warmup: float = declare_setting(
        0.05, "fraction of the steps over which the learning rates rise", upper_bound=1, requires=_LINEAR_SCHEDULE
    )
    decay: float | None = declare_setting(
        None,
        "decay the learning rate exponentially, by this factor per --decay-steps",
        value_type=float,
        requires=LSTM_ENCODER,
    )
    decay_steps: int = declare_setting(5000, "steps per factor of --decay", minimum=1, requires=_DECAY)
    mu: float = declare_setting(0.9, "AdamW's beta1", upper_bound=1)
    nu: float = declare_setting(0.98, "AdamW's beta2", upper_bound=1)
    eps: float = declare_setting(1e-8, "AdamW's epsilon", minimum=1e-30)
    unfreeze: float = declare_setting(
        0.0,
        "fraction of the steps over which the encoder's layers are unfrozen, top first",
        upper_bound=1,
        requires=TRAINED_ENCODER,
    )
    freeze: float | None = declare_setting(
        None,
        "fraction of the encoder's layers that are frozen by the last step, bottom first",
        value_type=float,
        upper_bound=1,
        requires=TRAINED_ENCODER,
    )
    weight_decay: float = declare_setting(0.01, "AdamW's weight decay")
    clip: float = declare_setting(5.0, "maximum gradient norm", minimum=1e-6)
    max_len: int | None = declare_setting(None, "skip training sentences with more tokens", value_type=int, minimum=1)
    checkpoint_seconds: float = declare_setting(300.0, "time between checkpoints within an epoch", scope="machine")

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            metadata = field.metadata
            if value is None and field.default is None:
                continue
            if type(value) is not metadata["value_type"] and (type(value), metadata["value_type"]) != (int, float):
                raise SettingsError(f"{field.name} must be of type {metadata['value_type'].__name__}, not {value!r}")
            for element in value if metadata["value_type"] is tuple else [value]:
                if metadata["choices"] and element not in metadata["choices"]:
                    raise SettingsError(
                        f"{field.name} must be one of {', '.join(metadata['choices'])}, not {element!r}"
                    )
            if metadata["value_type"] in (int, float) and not metadata["minimum"] <= value < metadata["upper_bound"]:
                upper_bound_text = (
                    "" if metadata["upper_bound"] == math.inf else f" and below {metadata['upper_bound']}"
                )
                raise SettingsError(
                    f"{field.name} must be at least {metadata['minimum']}{upper_bound_text}, not {value}"
                )

    @property
    def has_exponential_decay(self) -> bool:
        """Whether `decay` replaces the linear schedule. As in SuPar, it applies only to a BiLSTM."""
        return self.decay is not None and getattr(self, "encoder", None) == "lstm"

    @classmethod
    def translate_values(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings that `values` specify. A subclass may accept `FOREIGN_KEYS` among them."""
        return dict(values)

    def resolve_values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the changes to these settings that the user's `values` specify."""
        return self.translate_values(values)

    def check_compatibility(self) -> None:
        """Raise `SettingsError` for a combination of settings that cannot be trained."""

    def check_requirements(self, given_names: Iterable[str]) -> None:
        """Raise `SettingsError` for a given setting that has no effect with the other settings."""
        for name in given_names:
            if requirement := self.find_unmet_requirement(name):
                flag = "--" + name.replace("_", "-")
                raise SettingsError(f"{flag} would have no effect: it requires {requirement.description}")

    def find_unmet_requirement(self, name: str) -> Requirement | None:
        """Return the requirement of the setting `name` if it is not satisfied.

        A setting that is off by default (`None`, `False` or 0) may always be given as off.
        """
        field = self.__dataclass_fields__[name]
        requirement = field.metadata["requires"]
        is_off = not field.default and getattr(self, name) == field.default
        return requirement if requirement and not is_off and not requirement.is_satisfied(self) else None

    def compute_trainable_fraction(self, run_fraction: float, n_layers: int) -> float:
        """Return the fraction of the encoder's layers, from the top, to train after `run_fraction` of the steps.

        The lower layers of a deep encoder converge early (Brock et al. 2017), and a frozen layer takes a third of
        the time.
        """
        default_freeze = 0.9 if n_layers > 6 and not self.unfreeze else 0.0
        freeze = default_freeze if self.freeze is None else self.freeze
        return min(run_fraction / self.unfreeze if self.unfreeze else 1.0, 1 - freeze * run_fraction)

    def __getitem__(self, name: str) -> Any:
        """Return the setting `name`, as SuPar's `Config` does."""
        return vars(self)[name]

    @classmethod
    def list_names(cls, *scopes: str) -> list[str]:
        """Return the names of the settings in `scopes`, or of all settings."""
        return [field.name for field in dataclasses.fields(cls) if not scopes or field.metadata["scope"] in scopes]

    def apply_changes(self, changes: Mapping[str, Any], fixed: Container[str] = (), owner: str = "") -> Self:
        """Return a copy with `changes` applied.

        Raises:
            SettingsError: A name is unknown, a value is invalid, or a setting that is `fixed` by `owner` changes.
        """
        changes = {name: _normalize_value(name, value) for name, value in changes.items()}
        for name, value in changes.items():
            _check_name(name, self.list_names())
            if name in fixed and value != getattr(self, name):
                raise SettingsError(f"{name} is {getattr(self, name)!r} in {owner}, and cannot become {value!r}")
        return dataclasses.replace(self, **changes)

    def get_portable_values(self) -> dict[str, Any]:
        """Return the values of all settings except those of scope `machine`."""
        return {name: getattr(self, name) for name in self.list_names("network", "training", "run")}

    @classmethod
    def read_config(cls, path: str) -> dict[str, Any]:
        """Read the settings of an INI file. As in SuPar, section names are ignored and strings may be quoted."""
        config = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",), default_section="")
        value_types = {field.name: field.metadata["value_type"] for field in dataclasses.fields(cls)}
        values = {}
        try:
            with open_text_file(path) as lines:
                config.read_file(lines, str(path))
            for section in config.sections():
                for key, text in config.items(section):
                    name = key.replace("-", "_")
                    if name not in cls.FOREIGN_KEYS:
                        _check_name(name, list(value_types))
                    if name in values:
                        raise SettingsError(f"{name} is set twice")
                    values[name] = cls._parse_config_value(name, text, value_types.get(name, str))
            cls().apply_changes(cls.translate_values(values))
        except (configparser.Error, SettingsError) as error:
            raise InputError(str(error), path) from error
        return values

    @classmethod
    def _parse_config_value(cls, name: str, text: str, value_type: type) -> Any:
        return _parse_value(name, text, value_type)


def _normalize_value(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(sorted(set(map(str, value))))
    return str(value) if name == "device" or isinstance(value, os.PathLike) else value


def _check_name(name: str, known_names: list[str]) -> None:
    if name not in known_names:
        hint = "".join(f" (did you mean {match}?)" for match in difflib.get_close_matches(name, known_names, 1))
        raise SettingsError(f"unknown setting {name}{hint}")


def _parse_value(name: str, text: str, value_type: type) -> Any:
    if text == "None":
        return None
    if value_type is tuple:
        return tuple(re.findall(r"[^][(),'\"\s]+", text))
    try:
        text = text.strip("'\"")
        return configparser.ConfigParser.BOOLEAN_STATES[text.lower()] if value_type is bool else value_type(text)
    except KeyError, ValueError:
        raise SettingsError(f"{name} must be of type {value_type.__name__}, not {text!r}") from None
