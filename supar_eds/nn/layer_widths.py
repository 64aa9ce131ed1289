"""The sublayers of a BERT-style encoder, whose inner widths differ from each other after pruning."""

from typing import Any, NamedTuple

from torch import Tensor, nn

from supar_eds.errors import ModelError, SettingsError

# The key of the encoder's configuration that lists the width of each result of `list_sublayers`.
WIDTHS_KEY = "sublayer_widths"
# These architectures infer the number of heads from the width of the queries, and have no other per-head weights.
_PRUNABLE_MODEL_TYPES = ("bert", "electra", "roberta", "xlm-roberta")


class Sublayer(NamedTuple):
    """An attention or feed-forward block: the projections to its channels, and the projection from them."""

    inputs: tuple[nn.Linear, ...]
    output: nn.Linear
    group_size: int
    """The number of consecutive channels that can only be removed together: an attention head's width, or 1."""

    @property
    def width(self) -> int:
        """The number of channels."""
        return self.output.in_features

    @property
    def weights_per_channel(self) -> int:
        """The number of matrix elements that belong to one channel."""
        return (len(self.inputs) + 1) * self.output.out_features

    def select_channels(self, channels: Tensor | slice) -> None:
        """Delete the weights of all other channels."""
        self.output.weight.data = self.output.weight.data[:, channels].contiguous()
        self.output.in_features = self.output.weight.shape[1]
        for layer in self.inputs:
            layer.weight.data = layer.weight.data[channels].clone()
            layer.bias.data = layer.bias.data[channels].clone()
            layer.out_features = self.width


def list_sublayers(bert: Any) -> list[Sublayer]:
    """Return the attention block and the feed-forward block of each layer of a Hugging Face encoder.

    Raises:
        SettingsError: The architecture cannot be pruned.
    """
    if (model_type := bert.config.model_type) not in _PRUNABLE_MODEL_TYPES:
        raise SettingsError(f"--prune supports the architectures {', '.join(_PRUNABLE_MODEL_TYPES)}, not {model_type}")
    sublayers = []
    for layer in bert.encoder.layer:
        attention = layer.attention.self
        projections = attention.query, attention.key, attention.value
        sublayers.append(Sublayer(projections, layer.attention.output.dense, attention.attention_head_size))
        sublayers.append(Sublayer((layer.intermediate.dense,), layer.output.dense, 1))
    return sublayers


def apply_saved_widths(bert: Any, widths: object) -> None:
    """Narrow the sublayers of the unpruned encoder `bert` to `widths`, the value of `WIDTHS_KEY`.

    Raises:
        ModelError: `widths` does not list a valid width for each sublayer.
    """
    sublayers = list_sublayers(bert)
    # `widths` is longer than `sublayers` if `--bert-depth` has truncated the encoder.
    if not isinstance(widths, list) or len(widths) < len(sublayers):
        raise ModelError(f"model.json is corrupt: {WIDTHS_KEY} must be a list of {len(sublayers)} widths")
    for index, (sublayer, width) in enumerate(zip(sublayers, widths, strict=False)):
        if not isinstance(width, int) or not 0 < width <= sublayer.width or width % sublayer.group_size:
            raise ModelError(
                f"model.json is corrupt: {WIDTHS_KEY}[{index}] is {width!r}, "
                f"not a positive multiple of {sublayer.group_size} up to {sublayer.width}"
            )
        sublayer.select_channels(slice(width))
