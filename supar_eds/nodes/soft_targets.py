"""The mean probabilities of one or more teachers, as a student's training targets (Hinton et al. 2015).

The nodes are selected first, from the mean tag probabilities. Each teacher then scores those nodes' anchors,
variables, edges and tops.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from supar_eds.biaffine.encoding import FRAME
from supar_eds.biaffine.targets import get_node_step
from supar_eds.inference.backend import InferenceBackend
from supar_eds.nodes.encoding import NodeEncoding
from supar_eds.nodes.model import MAX_TAG_LOGIT, NodeModel, unpack_tag_mask
from supar_eds.preprocessing.padding import round_to_multiple

# The name of the optional input that holds the output of a teacher's encoder.
TOKEN_VECTORS = "token_vectors"


class Teacher:
    """A trained network, with the mapping by name between its vocabularies and the student's.

    If `int8_backend` is set, labeling runs the encoder on it.
    """

    def __init__(
        self,
        model: NodeModel,
        encoding: NodeEncoding,
        student: NodeEncoding,
        int8_backend: InferenceBackend | None = None,
    ) -> None:
        self.model = model.eval()
        self.int8_backend = int8_backend
        device = model.slots.device

        def map_names(names: Iterable[str], ids: Mapping[str, int], default: int) -> Tensor:
            return torch.tensor([ids.get(name, default) for name in names], device=device)

        self.frame_ids = map_names(student.FRAME, encoding.FRAME.ids, 0)
        self.tag_columns = map_names(student.TAG, encoding.TAG.ids, -1)
        self.label_columns = map_names(student.PHEAD, encoding.PHEAD.ids, -1)
        self.variable_columns = map_names(student.VARIABLE, encoding.VARIABLE.ids, -1)
        self.slot_ids = torch.from_numpy(encoding.slots).to(device)

    def encode_tokens(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """Return the encoder's output for `inputs`, unless they already contain it."""
        if TOKEN_VECTORS in inputs:
            return inputs[TOKEN_VECTORS]
        return self.model.encode(*(inputs[name] for name in self.model.input_names))

    def compute_tag_probabilities(self, x: Tensor, allowed_bits: Tensor, aligned_tags: Tensor) -> Tensor:
        """Return [batch_size, n_tokens, n_student_tags]: a softmax in each slot, over its tags and no tag.

        Tags are matched by name, except in the rows of `aligned_tags`: a sentence, token, tag and student tag.
        """
        s_tag = self.model.score_tags(x).clamp(-MAX_TAG_LOGIT, MAX_TAG_LOGIT)
        with torch.autocast(x.device.type, enabled=False):
            odds = s_tag.exp() * unpack_tag_mask(allowed_bits, s_tag.shape[-1])
            p_tag = odds / (1 + odds @ self.model.slots)[..., self.slot_ids]
        rows, tokens, tags, student_tags = aligned_tags.unbind(1)
        p_aligned = p_tag[rows, tokens, tags]
        p_tag[rows, tokens, tags] = 0
        p_tag = _select_columns(p_tag, self.tag_columns)
        return p_tag.index_put_((rows, tokens, student_tags), p_aligned, accumulate=True)

    def score_graph(self, x: Tensor, nodes: Tensor, mask: Tensor, n_tokens: Tensor, from_heads: Tensor) -> _GraphScores:
        """Score `nodes`, which have the student's frame ids."""
        nodes = nodes.clone()
        nodes[..., FRAME] = self.frame_ids[nodes[..., FRAME]]
        return _GraphScores(*self.model.score_graph(x, nodes, mask, n_tokens, from_heads))


class _GraphScores(NamedTuple):
    h: Tensor
    s_edge: Tensor
    s_top: Tensor
    s_start: Tensor
    s_end: Tensor
    s_variable: Tensor


class SoftTargetBuilder:
    """Builds, for batches of unlabeled sentences, the targets that `NodeTransform.collate_gold` builds for gold graphs.

    Args:
        teachers: The models whose probabilities are averaged.
        student: The vocabularies of the targets.
        given_fraction: The fraction of sentences that train edge prediction for given anchors, not parsing from text.
    """

    def __init__(self, teachers: Sequence[Teacher], student: NodeEncoding, given_fraction: float) -> None:
        self.teachers = teachers
        self.given_fraction = given_fraction
        self.single_top = student.constraints.single_top
        device = teachers[0].model.slots.device
        self.slot_ids = torch.from_numpy(student.slots).to(device)
        self.slot_count = int(student.slots.max()) + 1
        self.tag_frames = torch.from_numpy(student.tag_frames).to(device)
        self.tag_occurrences = torch.from_numpy(student.occurrences).to(device)

    @torch.no_grad()
    def build_targets(
        self, student_inputs: Mapping[str, Tensor], teacher_inputs: Sequence[Mapping[str, Tensor]]
    ) -> dict[str, Tensor]:
        """Return the tensors that make `student_inputs` a training batch, given each teacher's inputs."""
        n_tokens = student_inputs["n_tokens"]
        encoded = [
            (teacher, teacher.encode_tokens(inputs))
            for teacher, inputs in zip(self.teachers, teacher_inputs, strict=True)
        ]
        p_tag = _average_tensors(
            teacher.compute_tag_probabilities(x, inputs["allowed_bits"], inputs["aligned_tags"])
            for (teacher, x), inputs in zip(encoded, teacher_inputs, strict=True)
        )
        p_tag *= unpack_tag_mask(student_inputs["allowed_bits"], p_tag.shape[-1])
        head_nodes, mask = self._choose_nodes(p_tag)
        capacity = mask.numel()

        from_heads = torch.ones_like(n_tokens, dtype=torch.bool)
        scores = [teacher.score_graph(x, head_nodes, mask, n_tokens, from_heads) for teacher, x in encoded]
        p_start = _average_tensors(score.s_start.softmax(-1) for score in scores) * mask.unsqueeze(-1)
        is_anchored = p_start.argmax(-1) > 0
        p_end = _average_tensors(score.s_end.softmax(-1) for score in scores) * is_anchored.unsqueeze(-1)
        span_nodes = _build_span_nodes(head_nodes[..., FRAME], p_start.argmax(-1), p_end.argmax(-1), mask)

        # The best edges depend on whether the anchors are given, so each sentence is assigned one fixed mode.
        is_given = torch.rand(len(mask), device=mask.device) < self.given_fraction
        nodes = torch.where(is_given[:, None, None], span_nodes, head_nodes)
        scores = [teacher.score_graph(x, nodes, mask, n_tokens, ~is_given) for teacher, x in encoded]
        p_variable = _average_tensors(
            _select_columns(score.s_variable.softmax(-1), teacher.variable_columns)
            for teacher, score in zip(self.teachers, scores, strict=True)
        )
        s_tops = (torch.where(mask, score.s_top, -1e4) for score in scores)
        p_top = _average_tensors(s_top.softmax(-1) if self.single_top else s_top.sigmoid() for s_top in s_tops)
        return {
            "nodes": span_nodes,
            "head_nodes": head_nodes,
            "node_mask": mask,
            "given_probability": is_given.float(),
            "top_weights": p_top * mask,
            **self._build_edge_targets(scores, mask),
            **_select_targets("tag", p_tag, capacity),
            **_select_targets("start", p_start, capacity),
            **_select_targets("end", p_end, capacity),
            **_select_targets("variable", p_variable * mask.unsqueeze(-1), capacity),
        }

    def _choose_nodes(self, p_tag: Tensor) -> tuple[Tensor, Tensor]:
        """Return the node rows and their mask: the best tag of each slot that more likely has a tag than none."""
        batch_size, width, tag_count = p_tag.shape
        slot_ids = self.slot_ids.expand_as(p_tag)
        zeros = p_tag.new_zeros(batch_size, width, self.slot_count)
        p_slot = zeros.scatter_add(2, slot_ids, p_tag)
        # The index-dependent factor breaks ties between bf16 logits, so that a slot has one best tag.
        ranked = p_tag * (1 + 1e-6 * torch.arange(tag_count, device=p_tag.device))
        is_best = ranked == zeros.scatter_reduce(2, slot_ids, ranked, "amax").gather(2, slot_ids)
        is_chosen = (is_best & (p_slot.gather(2, slot_ids) > 0.5)).flatten(1)
        node_count = round_to_multiple(int(is_chosen.sum(1).max()), get_node_step(width))
        p_chosen, indices = (p_tag.flatten(1) * is_chosen).topk(min(node_count, is_chosen.shape[1]))
        mask = p_chosen > 0
        heads = indices // tag_count
        tags = indices % tag_count
        nodes = torch.stack((self.tag_frames[tags], heads, heads, self.tag_occurrences[tags]), -1)
        return nodes * mask.unsqueeze(-1), mask

    def _build_edge_targets(self, scores: Sequence[_GraphScores], mask: Tensor) -> dict[str, Tensor]:
        p_edge = _average_tensors(score.s_edge.sigmoid() for score in scores) * (mask.unsqueeze(1) & mask.unsqueeze(2))
        pairs, p_pair = _select_targets("pair", p_edge, mask.numel()).values()
        p_label = _average_tensors(
            _select_columns(teacher.model.score_pair_labels(score.h, pairs).softmax(-1), teacher.label_columns)
            for teacher, score in zip(self.teachers, scores, strict=True)
        )
        choices, weights = _select_targets("label", p_label * p_pair.unsqueeze(1), mask.numel()).values()
        return {"edge_targets": torch.cat((pairs[choices[:, 0]], choices[:, 1:]), 1), "edge_weights": weights}


def _build_span_nodes(frames: Tensor, starts: Tensor, ends: Tensor, mask: Tensor) -> Tensor:
    """Return node rows with start and end tokens. Nodes with the same frame and anchor are ranked in order."""
    spans = torch.stack((frames, starts, ends), -1)
    ranks = (spans.unsqueeze(1) == spans.unsqueeze(2)).all(-1).tril(-1).sum(-1, keepdim=True)
    return torch.cat((spans, ranks), -1) * mask.unsqueeze(-1)


def _select_targets(name: str, probabilities: Tensor, capacity: int) -> dict[str, Tensor]:
    """Return the coordinates and values of the `capacity` largest `probabilities` of the whole batch."""
    weights, indices = probabilities.flatten().topk(min(capacity, probabilities.numel()), sorted=False)
    coordinates = torch.stack(torch.unravel_index(indices, probabilities.shape), 1)
    return {f"{name}_targets": coordinates, f"{name}_weights": weights}


def _select_columns(probabilities: Tensor, columns: Tensor) -> Tensor:
    """Reorder the last dimension by `columns`, in which -1 selects probability 0."""
    return functional.pad(probabilities, (0, 1))[..., columns]


def _average_tensors(tensors: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(tensors)).float().mean(0)
