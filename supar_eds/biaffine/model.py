"""The biaffine network of Dozat and Manning (2018), over spans as in Greenberg (2022)."""

from typing import Any, Self

import torch
from supar.models import BiaffineSemanticDependencyModel
from supar.modules import MLP, Biaffine, SharedDropout
from torch import Tensor, nn

from supar_eds.biaffine.decode import choose_pairs
from supar_eds.biaffine.encoding import N_RANKS
from supar_eds.biaffine.hinge_loss import compute_edge_hinge_loss, compute_multiclass_hinge_loss, compute_top_hinge_loss
from supar_eds.biaffine.loss import (
    build_adjacency,
    compute_edge_loss,
    compute_label_loss,
    compute_top_loss,
    interpolate_losses,
)
from supar_eds.biaffine.settings import BiaffineSettings
from supar_eds.biaffine.transform import SpanTransform
from supar_eds.errors import ModelError
from supar_eds.nn.encoder_factory import build_encoder
from supar_eds.nn.relative import Distances, DistanceScore, RelativeTransformer
from supar_eds.nn.spans import SpanPooling


class SpanBiaffineModel(BiaffineSemanticDependencyModel):
    """Scores edges between spans in stages (`encode`, `score_edges`, `score_labels`), labeling only selected edges.

    Unlike SuPar's, `s_edge` has one logit per pair, and is indexed [sentence, source, target].
    """

    def __init__(self, args: BiaffineSettings, transform: SpanTransform, encoder_config: dict[str, Any]) -> None:
        # SuPar's constructors would fetch an encoder by name and build layers over tokens.
        nn.Module.__init__(self)
        self.args = args
        self.constraints = transform.constraints
        self.input_names = transform.FORM.input_names
        width = args.n_node_hidden
        self.encoder = build_encoder(args, transform.FORM, encoder_config, transform.n_features)
        self.encoder_dropout = SharedDropout(args.dropout if args.encoder_dropout is None else args.encoder_dropout)
        self.span_pooling = SpanPooling(args.span, self.encoder.n_out, width)
        self.frame_embed = nn.Embedding(len(transform.FRAME), width) if args.label_embed else None
        self.rank_embed = nn.Embedding(N_RANKS, width)
        self.distances = Distances()
        self.node_encoder = RelativeTransformer(width, args.n_node_layers, 3, args.dropout)
        edge_dropout = args.dropout if args.edge_mlp_dropout is None else args.edge_mlp_dropout
        self.edge_mlp_h = MLP(width, args.n_edge_mlp, edge_dropout, activation=False)
        self.edge_mlp_d = MLP(width, args.n_edge_mlp, edge_dropout, activation=False)
        self.label_mlp_h = MLP(width, args.n_label_mlp, args.label_mlp_dropout, activation=False)
        self.label_mlp_d = MLP(width, args.n_label_mlp, args.label_mlp_dropout, activation=False)
        self.edge_attn = Biaffine(args.n_edge_mlp, scale=0.5)
        self.edge_start_distance = DistanceScore(width)
        self.edge_end_distance = DistanceScore(width)
        self.label_attn = Biaffine(args.n_label_mlp, len(transform.PHEAD), scale=0.5)
        self.top_scorer = nn.Linear(width, 1)
        for embedding in (self.frame_embed, self.rank_embed):
            if embedding is not None:
                nn.init.normal_(embedding.weight, std=0.3)
        # Most pairs have no edge; a negative initial bias saves about a hundred steps.
        nn.init.constant_(self.edge_start_distance.linear.bias, -4.0)

    def load_pretrained(self, embed: Tensor | None = None) -> Self:
        """Replace the frozen word vectors of `--embed` with `embed`, if it is given, and return the model.

        Raises:
            ModelError: The model has no word vectors of the shape of `embed`.
        """
        if embed is not None:
            weight = self.state_dict().get("encoder.embedding.pretrained.weight")
            if weight is None or weight.shape != embed.shape:
                actual = "no word vectors" if weight is None else f"word vectors of shape {list(weight.shape)}"
                raise ModelError(
                    f"embed has shape {list(embed.shape)}, but the model has {actual}: build it with embed=FILE"
                )
            weight.copy_(embed)
        return self

    def embed(self, *inputs: Tensor) -> Tensor:
        """Return the encoder's input embeddings, for the arguments of `encode`."""
        return self.encoder.embed_inputs(*inputs)

    def encode(self, *inputs: Tensor) -> Tensor:
        """Return a vector for each token. `inputs` are the arrays named by `input_names`."""
        # [batch_size, n_tokens, n_hidden]
        return self.encoder_dropout(self.encoder(*inputs))

    def score_edges(self, x: Tensor, nodes: Tensor, node_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the node vectors `h`, `s_edge` and `s_top`, from the token vectors `x`."""
        frames, starts, ends, ranks = nodes.unbind(-1)
        return self._score_graph(self._embed_nodes(x, frames, starts, ends, ranks), starts, ends, node_mask)

    def _embed_nodes(self, x: Tensor, frames: Tensor, starts: Tensor, ends: Tensor, ranks: Tensor) -> Tensor:
        h = self.span_pooling(x, starts, ends) + self.rank_embed(ranks.clamp(max=N_RANKS - 1))
        return h if self.frame_embed is None else h + self.frame_embed(frames)

    def _score_graph(self, h: Tensor, starts: Tensor, ends: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        start_distances = self.distances(starts, starts)
        end_distances = self.distances(ends, ends)
        # [batch_size, n_nodes, n_node_hidden]
        h = self.node_encoder(h, [start_distances, end_distances, self.distances(ends, starts)], mask)
        # [batch_size, n_nodes, n_nodes]
        s_edge = self._score_pairs(h).float()
        s_edge = s_edge + self.edge_start_distance(h, start_distances) + self.edge_end_distance(h, end_distances)
        return h, s_edge, self.top_scorer(h).squeeze(-1).float()

    def _score_pairs(self, h: Tensor) -> Tensor:
        """Return the biaffine edge scores. In an export, both linear MLPs are folded into the biaffine matrix."""
        if not torch.jit.is_tracing():
            return self.edge_attn(self.edge_mlp_h(h), self.edge_mlp_d(h))
        heads = _build_affine_matrix(self.edge_mlp_h.linear)
        dependents = _build_affine_matrix(self.edge_mlp_d.linear)
        matrix = heads.T @ self.edge_attn.weight[0] @ dependents / self.edge_attn.n_in**self.edge_attn.scale
        return (h @ matrix[:-1, :-1] + matrix[-1, :-1]) @ h.transpose(1, 2) + (h @ matrix[:-1, -1:] + matrix[-1, -1])

    def score_labels(self, sources: Tensor, targets: Tensor) -> Tensor:
        """Return `s_label` [n_edges, n_labels], from the vectors of each edge's source and target."""
        heads = self.label_mlp_h(sources.unsqueeze(1))
        dependents = self.label_mlp_d(targets.unsqueeze(1))
        return self.label_attn(heads, dependents).flatten(1).float()

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return the scores of a training batch."""
        x = self.encode(*(batch[name] for name in self.input_names))
        h, s_edge, s_top = self.score_edges(x, batch["nodes"], batch["node_mask"])
        return {"s_edge": s_edge, "s_top": s_top, "s_label": self.score_pair_labels(h, batch["edge_targets"])}

    def score_pair_labels(self, h: Tensor, pairs: Tensor) -> Tensor:
        """Return `s_label` for `pairs`, whose first three columns are the sentence, the source and the target."""
        rows = h.flatten(0, 1)
        offsets = pairs[:, 0] * h.shape[1]
        return self.score_labels(
            rows.index_select(0, offsets + pairs[:, 1]), rows.index_select(0, offsets + pairs[:, 2])
        )

    def loss(self, scores: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
        """Return the sum of the edge, label and top losses of a training batch."""
        if self.args.loss_type == "margin":
            return self._compute_margin_loss(scores, batch)
        edges = batch["edge_targets"]
        weights = batch["edge_weights"]
        mask = batch["node_mask"]
        edge_loss = compute_edge_loss(scores["s_edge"], build_adjacency(scores["s_edge"], edges, weights), mask)
        label_loss = compute_label_loss(scores["s_label"], edges[:, 3], weights)
        top_loss = compute_top_loss(scores["s_top"], batch["top_weights"], mask, self.constraints.single_top)
        if self.args.interpolation is None:
            return edge_loss + label_loss + top_loss
        return interpolate_losses(edge_loss + top_loss, label_loss, weights.sum(), mask, self.args.interpolation)

    def _compute_margin_loss(self, scores: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
        is_edge = batch["edge_weights"] > 0
        edges = batch["edge_targets"][is_edge]
        mask = batch["node_mask"]
        costs = (self.args.false_cost, self.args.missed_cost)
        # A wrong label or top is one false edge and one missed edge.
        return (
            compute_edge_hinge_loss(scores["s_edge"], edges, mask, self.args.decoder, *costs, self.constraints.loopless)
            + compute_multiclass_hinge_loss(scores["s_label"][is_edge], edges[:, 3], sum(costs))
            + compute_top_hinge_loss(
                scores["s_top"], batch["top_weights"] > 0, mask, self.constraints.single_top, sum(costs)
            )
        )

    def decode(self, s_edge: Tensor, node_mask: Tensor) -> tuple[Tensor, ...]:
        """Return the sentence, source and target indices of the selected edges."""
        scores = s_edge.detach().cpu().numpy()
        mask = node_mask.cpu().numpy()
        pairs = choose_pairs(scores, mask, self.args.decoder, self.constraints.loopless)
        return tuple(torch.from_numpy(index).to(s_edge.device) for index in pairs)


def _build_affine_matrix(linear: nn.Linear) -> Tensor:
    """Return the matrix [n_out + 1, n_in + 1] that maps `[x, 1]` to `[linear(x), 1]`."""
    last_row = torch.tensor([[0.0] * linear.in_features + [1.0]])
    return torch.cat((torch.cat((linear.weight, linear.bias.unsqueeze(1)), 1), last_row))
