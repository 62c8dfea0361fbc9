"""One unit vector per entity, from its text and its values, and each entity's nearest neighbors by these vectors.

The text part is the sentence encoder's, or else a random projection of TF-IDF weights. The value part sums a random
vector for each type and category, and random Fourier features (Rahimi and Recht, 2007) of numbers and coordinates, so
that close values give similar vectors. The result is rotated to its principal components.
"""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from abduce.graph.completer.attributes.documents import Document
from abduce.graph.completer.attributes.encoder import EncoderIdentity, SentenceEncoder
from abduce.graph.completer.attributes.lexicon import Lexicon
from abduce.graph.completer.attributes.neighbors import find_neighbors, normalize_rows
from abduce.graph.data.attributes import Kind
from abduce.graph.data.store import Floats, Graph, Ids

_PREFIX = "attributes.vectors."
_ARRAYS = ("quantiles", "mean", "components", "halves", "neighbors")
_LEXICAL_DIMENSION, _VALUE_DIMENSION, _MAX_DIMENSION = 256, 128, 384
_MAX_SIZE = 1 << 27  # entities times dimension
_VALUE_KINDS, _VALUE_WEIGHT = (Kind.TYPE, Kind.CATEGORY, Kind.NUMBER, Kind.DATE, Kind.LATITUDE), 0.7
_LEVELS = np.linspace(0, 1, 33)
_NUMBER_FREQUENCY, _COORDINATE_FREQUENCIES, _COORDINATE_WEIGHT = 6, np.geomspace(2, 40, _VALUE_DIMENSION), 2
_CHUNK_SIZE = 50_000


@dataclass(frozen=True, eq=False)
class EntityVectors:
    encoder: EncoderIdentity | None
    quantiles: np.ndarray  # [attributes at training, levels] of each number and date
    mean: Floats  # [text dimension + value dimension]
    components: Floats  # [text dimension + value dimension, dimension]
    halves: np.ndarray  # [entities, dimension] in float16; zero for an entity without attributes or a name
    neighbors: Ids  # [entities, neighbors] in descending order of cosine, padded with -1

    @classmethod
    def fit(cls, graph: Graph, text_vectors: np.ndarray, encoder: EncoderIdentity | None, seed: int) -> Self:
        attributes, entities = graph.attributes, np.arange(len(graph.entities))
        quantiles = np.zeros((len(attributes.names), len(_LEVELS)))
        for attribute in attributes.find_attributes(Kind.NUMBER, Kind.DATE):
            if len(numbers := attributes.numbers[attributes.attributes == attribute]):
                quantiles[attribute] = np.quantile(numbers, _LEVELS)
        parts = [text_vectors, _encode_values(graph, quantiles, entities)]
        sample = np.hstack([part[:: len(entities) // _CHUNK_SIZE + 1] for part in parts], dtype=np.float32)
        sample = normalize_rows(sample[sample.any(axis=1)])
        mean = sample.sum(axis=0) / (len(sample) + 1)
        dimension = min(_MAX_DIMENSION, max(_MAX_SIZE // len(entities) // 16, 2) * 16)
        components = np.linalg.eigh((sample - mean).T @ (sample - mean))[1][:, : -dimension - 1 : -1].copy()
        halves = _rotate(parts, mean, components)
        return cls(encoder, quantiles, mean, components, halves, find_neighbors(halves, entities, seed))

    @cached_property
    def units(self) -> Floats:
        return self.halves.astype(np.float32)

    def revise(self, graph: Graph, entities: Ids, text_vectors: np.ndarray | None) -> Self:
        """Return the vectors of `graph`, in which `entities` are new or changed. None gives them zero text vectors."""
        added = (0, len(graph.entities) - len(self.halves)), (0, 0)
        halves, neighbors = np.pad(self.halves, added), np.pad(self.neighbors, added, constant_values=-1)
        values = _encode_values(graph, self.quantiles, entities)
        if text_vectors is None:
            text_vectors = np.zeros((len(entities), len(self.mean) - values.shape[1]))
        halves[entities] = _rotate([text_vectors, values], self.mean, self.components)
        neighbors[entities] = find_neighbors(halves, entities, 0)
        return replace(self, halves=halves, neighbors=neighbors)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {_PREFIX + name: getattr(self, name) for name in _ARRAYS}
        return arrays | {f"{_PREFIX}encoder": np.frombuffer(json.dumps(self.encoder).encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        encoder = json.loads(arrays[f"{_PREFIX}encoder"].tobytes())
        return cls(encoder and EncoderIdentity(*encoder), *(arrays[_PREFIX + name] for name in _ARRAYS))


def encode_texts(
    encoder: SentenceEncoder | None, documents: Sequence[Document], lexicon: Lexicon, entities: Ids, **options: object
) -> np.ndarray:
    """Return the text vectors of `entities` in float16. `options` are those of `SentenceEncoder.encode`."""
    if encoder is not None:
        return encoder.encode([documents[entity].sentence for entity in entities], **options)  # type: ignore[arg-type]
    terms, vectors = lexicon.build_term_matrix(), np.empty((len(entities), _LEXICAL_DIMENSION), np.float16)
    for start in range(0, len(entities), _CHUNK_SIZE):
        chunk = terms[entities[start : start + _CHUNK_SIZE]]
        stems = np.unique(chunk.indices)
        signs = _hash_to_signs(lexicon.hashes[stems], _LEXICAL_DIMENSION)
        vectors[start : start + _CHUNK_SIZE] = normalize_rows(chunk[:, stems] @ signs)
    return vectors


def _rotate(parts: Sequence[np.ndarray], mean: Floats, components: Floats) -> np.ndarray:
    halves = np.empty((len(parts[0]), components.shape[1]), np.float16)
    for start in range(0, len(halves), _CHUNK_SIZE):
        chunk = normalize_rows(np.hstack([part[start : start + _CHUNK_SIZE] for part in parts], dtype=np.float32))
        halves[start : start + _CHUNK_SIZE] = normalize_rows((chunk - mean) @ components) * chunk.any(
            axis=1, keepdims=True
        )
    return halves


def _encode_values(graph: Graph, quantiles: np.ndarray, entities: Ids) -> np.ndarray:
    """Return the value part of the vectors of `entities`. Attributes that were added after training are ignored."""
    attributes, count = graph.attributes, len(graph.entities)
    known = [attribute for attribute in attributes.find_attributes(*_VALUE_KINDS) if attribute < len(quantiles)]
    totals, indices = np.zeros((len(entities), _VALUE_DIMENSION if known else 0), np.float32), np.full(count, -1)
    indices[entities] = np.arange(len(entities))
    coordinates = attributes.get_coordinates(count)
    for attribute in known:
        rng, kind = np.random.default_rng(attribute), attributes.kinds[attribute]
        frequencies, phases = rng.standard_normal((3, _VALUE_DIMENSION)), rng.uniform(0, 2 * np.pi, _VALUE_DIMENSION)
        all_rows = np.flatnonzero((attributes.attributes == attribute) & (indices[attributes.entities] >= 0))
        for rows in np.split(all_rows, range(_CHUNK_SIZE, len(all_rows), _CHUNK_SIZE)):
            if kind in (Kind.TYPE, Kind.CATEGORY):
                hashes = [zlib.crc32(attributes.values[row].encode()) for row in rows.tolist()]
                vectors = _hash_to_signs(np.array(hashes, np.int64), _VALUE_DIMENSION)
            elif kind == Kind.LATITUDE:
                latitudes, longitudes = np.radians(coordinates[attributes.entities[rows]]).T
                points = [*np.cos(latitudes) * [np.cos(longitudes), np.sin(longitudes)], np.sin(latitudes)]
                angles = np.transpose(points) @ frequencies * _COORDINATE_FREQUENCIES + phases
                vectors = _COORDINATE_WEIGHT * np.sqrt(2) * np.nan_to_num(np.cos(angles))
            else:
                levels = np.interp(attributes.numbers[rows], quantiles[attribute], _LEVELS)
                vectors = np.sqrt(2) * np.cos(np.outer(levels, _NUMBER_FREQUENCY * frequencies[0]) + phases)
            np.add.at(totals, indices[attributes.entities[rows]], vectors.astype(np.float32))
    return (_VALUE_WEIGHT * normalize_rows(totals)).astype(np.float16)


def _hash_to_signs(hashes: Ids, dimension: int) -> Floats:
    """Return [hashes, dimension] pseudorandom signs: the bits of SplitMix64 outputs."""
    states = hashes.astype(np.uint64)[:, None] << np.uint64(8) | np.arange(dimension // 64, dtype=np.uint64)
    for multiplier, shift in (0x9E3779B97F4A7C15, 30), (0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31):
        states *= np.uint64(multiplier)
        states ^= states >> np.uint64(shift)
    return 2 * np.unpackbits(states.astype("<u8").view(np.uint8), axis=1).astype(np.float32) - 1
