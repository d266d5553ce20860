"""A DeBERTa-v3 classifier's forward pass in NumPy, so that checking answers needs neither torch nor an export step.

The arithmetic is that of the reference model, in 32-bit floats. It is faster because it does less of it: position
projections are made once instead of in every pass, sequences are packed end to end instead of padded, and the last
layer finishes only the token that the classifier reads.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float32]
Weights: TypeAlias = Callable[[str], NDArray[Any]]

ARCHITECTURE = {
    "model_type": "deberta-v2",  # version 3 changed the training, and kept this name
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "hidden_act": "gelu",
}


def is_supported(config: Mapping[str, Any]) -> bool:
    attention = config.get("pos_att_type") or ()
    return (
        all(config.get(key) == value for key, value in ARCHITECTURE.items())
        and ("c2p" in attention and "p2c" in attention)
        and not (config.get("conv_kernel_size") or config.get("type_vocab_size"))
    )


class Deberta:
    """`weights` gives a tensor of the checkpoint by its name."""

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        self.max_tokens: int = config["max_position_embeddings"]
        epsilon = config["layer_norm_eps"]
        # The largest tensor by far, and only a few rows are read at a time, so it keeps its stored precision.
        self._vocabulary = weights("deberta.embeddings.word_embeddings.weight")
        self._input_norm = _Norm(weights, "deberta.embeddings.LayerNorm", epsilon)
        positions = weights("deberta.encoder.rel_embeddings.weight").astype(np.float32)
        positions = _Norm(weights, "deberta.encoder.LayerNorm", epsilon)(positions)
        self._layers = [
            _Layer(weights, f"deberta.encoder.layer.{index}", positions, config["num_attention_heads"], epsilon)
            for index in range(config["num_hidden_layers"])
        ]
        self._buckets = _distance_buckets(self.max_tokens, config["position_buckets"])
        self._pooler = _Linear(weights, "pooler.dense")
        self._classifier = _Linear(weights, "classifier")

    def probabilities(self, sequences: Sequence[Sequence[int]]) -> Array:
        """A row of label probabilities for each sequence of token ids."""
        bounds = [0, *accumulate(map(len, sequences))]
        spans = [_Span(start, end, self._buckets) for start, end in pairwise(bounds)]
        hidden = self._input_norm(self._vocabulary[np.concatenate(sequences)].astype(np.float32))
        for layer in self._layers[:-1]:
            hidden = layer(hidden, spans, slice(None))
        firsts = self._layers[-1](hidden, spans, bounds[:-1])
        return _softmax(self._classifier(_gelu(self._pooler(firsts))))


class _Span:
    """One sequence of a pack, and where each pair of its tokens finds its position score."""

    def __init__(self, start: int, end: int, buckets: NDArray[np.intp]) -> None:
        self.rows = slice(start, end)
        pairs = buckets[: end - start, : end - start]
        self.positions = slice(pairs.min(), pairs.max() + 1)
        width = self.positions.stop - self.positions.start
        offsets = np.arange(end - start) * width - self.positions.start
        self.by_query = pairs + offsets[:, None]
        self.by_key = pairs + offsets[None, :]


class _Layer:
    def __init__(self, weights: Weights, name: str, positions: Array, heads: int, epsilon: float) -> None:
        self._heads = heads
        self._query, self._key, self._value = (
            _Linear(weights, f"{name}.attention.self.{part}_proj") for part in ("query", "key", "value")
        )
        self._position_queries = np.ascontiguousarray(self._by_head(self._query(positions)))
        self._position_keys = np.ascontiguousarray(self._by_head(self._key(positions)))
        self._merge = _Linear(weights, f"{name}.attention.output.dense")
        self._attention_norm = _Norm(weights, f"{name}.attention.output.LayerNorm", epsilon)
        self._widen = _Linear(weights, f"{name}.intermediate.dense")
        self._narrow = _Linear(weights, f"{name}.output.dense")
        self._output_norm = _Norm(weights, f"{name}.output.LayerNorm", epsilon)

    def __call__(self, hidden: Array, spans: Sequence[_Span], wanted: slice | list[int]) -> Array:
        queries, keys, values = (self._by_head(project(hidden)) for project in (self._query, self._key, self._value))
        context = np.empty_like(hidden)
        for span in spans:
            attention = self._attention(queries[:, span.rows], keys[:, span.rows], span)
            self._by_head(context)[:, span.rows] = attention @ values[:, span.rows]
        hidden = self._attention_norm(self._merge(context[wanted]) + hidden[wanted])
        return self._output_norm(self._narrow(_gelu(self._widen(hidden))) + hidden)

    def _attention(self, queries: Array, keys: Array, span: _Span) -> Array:
        """The sum of three scores: content to content, content to position, and position to content."""
        scores = queries @ keys.mT
        for content, positions, places in (
            (queries, self._position_keys, span.by_query),
            (keys, self._position_queries, span.by_key),
        ):
            scores += (content @ positions[:, span.positions].mT).reshape(self._heads, -1).take(places, axis=1)
        scores /= math.sqrt(3 * queries.shape[-1])
        return _softmax(scores)

    def _by_head(self, rows: Array) -> Array:
        return rows.reshape(len(rows), self._heads, -1).swapaxes(0, 1)


class _Linear:
    def __init__(self, weights: Weights, name: str) -> None:
        self._weight = weights(f"{name}.weight").astype(np.float32).T
        self._bias = weights(f"{name}.bias").astype(np.float32)

    def __call__(self, rows: Array) -> Array:
        product = rows @ self._weight
        product += self._bias
        return product


class _Norm:
    def __init__(self, weights: Weights, name: str, epsilon: float) -> None:
        self._scale = weights(f"{name}.weight").astype(np.float32)
        self._bias = weights(f"{name}.bias").astype(np.float32)
        self._epsilon = epsilon

    def __call__(self, rows: Array) -> Array:
        centred: Array = rows - rows.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred)[:, None] / rows.shape[1] + self._epsilon)
        centred *= self._scale
        centred += self._bias
        return centred


def _distance_buckets(length: int, buckets: int) -> NDArray[np.intp]:
    """The position embedding of each (query, key): exact for near tokens, on a log scale for far ones."""
    distance = np.subtract.outer(np.arange(length), np.arange(length))
    near = buckets // 2
    far = np.ceil(np.log(np.maximum(abs(distance), near) / near) / math.log((length - 1) / near) * (near - 1)) + near
    bucket = np.where(abs(distance) <= near, distance, far * np.sign(distance))
    return np.asarray(np.clip(bucket + buckets, 0, 2 * buckets - 1), dtype=np.intp)


def _softmax(scores: Array) -> Array:
    scores -= scores.max(axis=-1, keepdims=True)
    # Far smaller weights change nothing, and would become subnormal floats, which are very slow to multiply.
    np.exp(np.maximum(scores, -40, out=scores), out=scores)
    scores /= scores.sum(axis=-1, keepdims=True)
    return scores


def _gelu(rows: Array) -> Array:
    """In place. NumPy has no erf, so this takes the tanh of a polynomial fitted to it, which is within 3e-5."""
    for start in range(0, len(rows), 32):  # in blocks that stay in the processor's cache
        block = rows[start : start + 32]
        square = np.minimum(block * block, 36)
        gate = np.tanh(block * (0.797507884 + square * (0.0370056460 - square * 0.000351516786)))
        gate += 1
        block *= gate
        block *= 0.5
    return rows
