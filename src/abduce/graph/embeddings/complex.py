"""ComplEx embeddings (Trouillon et al., 2016).

    score(s, r, t) = Re <e_s * w_r, conj(e_t)>

A complex vector is stored as interleaved real and imaginary parts, so the score is the real dot product of `e_s * w_r`
and `e_t`. Each edge type has its own vector. `completer/features/complex_training.py` trains them.
"""

from typing import NamedTuple, Self

import numpy as np

from abduce.graph.data.store import Floats, Graph, Ids


def multiply_complex(left: Floats, right: Floats) -> Floats:
    return (left.view(np.complex64) * right.view(np.complex64)).view(np.float32)


def conjugate(vectors: Floats) -> Floats:
    return vectors.view(np.complex64).conj().view(np.float32)


class ComplexEmbeddings(NamedTuple):
    entities: Floats  # [entities, dimension]
    edge_types: Floats  # [edge types, dimension]

    @classmethod
    def create_zeros(cls, graph: Graph) -> Self:
        return cls(np.zeros((len(graph.entities), 2), np.float32), np.zeros((graph.edge_type_count, 2), np.float32))

    def pad(self, graph: Graph) -> Self:
        """Return the embeddings with a zero vector for each new entity and edge type of `graph`."""
        tables = zip(self, (len(graph.entities), graph.edge_type_count), strict=True)
        return type(self)(
            *(np.pad(table, ((0, n - len(table)), (0, 0))) if n > len(table) else table for table, n in tables)
        )

    def score_entities(self, sources: Ids, edge_types: Ids) -> Floats:
        return multiply_complex(self.entities[sources], self.edge_types[edge_types]) @ self.entities.T

    def score_edge_types(self, sources: Ids, targets: Ids) -> Floats:
        return multiply_complex(conjugate(self.entities[sources]), self.entities[targets]) @ self.edge_types.T
