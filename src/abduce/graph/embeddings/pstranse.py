"""PSTransE (Chen, Zhou and Liu): the path term is the probability that at least one path holds."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le

from abduce.core.answers import Evidence
from abduce.core.models.settings import declare_setting
from abduce.graph.data.store import Floats, Ids
from abduce.graph.embeddings.distances import vector_kernel
from abduce.graph.embeddings.path_translation import (
    CandidateCount,
    PathLength,
    PathMatches,
    PathTranslation,
    PathTranslationSettings,
    sum_by_pair,
)
from abduce.graph.embeddings.pcra import Codes
from abduce.graph.embeddings.sgd import ONE, Loss
from abduce.graph.embeddings.translation import Count, Fraction, Norm, Rate, Weight

_EPSILON = np.float32(1e-30)

Scale = Annotated[float, Gt(0), Le(100)]
Dependence = Annotated[float, Ge(1), Le(8)]  # With a higher exponent, weak supports underflow in float32.


@dataclass(frozen=True)
class PSTransESettings(PathTranslationSettings):
    """The defaults were tuned on validation facts. docs/methods/pstranse.md compares them with the paper's."""

    epochs: Count = 100
    learning_rate: Rate = declare_setting("rate", 0.3)
    margin: Weight = 0.2
    norm: Norm = 2  # With the L1 distance, tanh saturates and the gradient vanishes.
    max_length: PathLength = declare_setting("length", 3)
    negative_candidates: CandidateCount = declare_setting("negative_candidates", 8, legacy=1)
    path_weight: Weight = 0.01
    confidence_weight: Weight = 0.05  # β, on (sim(p, r) − P(r | p))²
    fact_scale: Scale = declare_setting("fact_scale", 0.5, legacy=1.0)  # on the distance in sim(h + r, t)
    path_scale: Scale = declare_setting("path_scale", 4.0, legacy=1.0)  # on the distance in sim(p, r)
    mu: Fraction = 0.5  # μ, the weight of the embedding term; the path term has 1 − μ
    # The paper's equation 1 uses the counted P(r | p), and its equation 2 uses sim(p, r).
    support: Literal["counted", "similarity"] = declare_setting("support", "counted", legacy="similarity")
    combine: Literal["noisy-or", "max", "average"] = "noisy-or"  # The average is weighted by reliability.
    dependence: Dependence = declare_setting("dependence", 4.0, legacy=1.0)  # θ of `compute_noisy_or`


def compute_similarity(distance: Floats, scale: float) -> Floats:
    """Return 1 − tanh(scale · distance), in a form that is precise for small results."""
    decay = np.exp(-2 * scale * distance)
    return 2 * decay / (1 + decay)


def compute_noisy_or(supports: Floats, matches: PathMatches, pair_count: int, dependence: float) -> Floats:
    """Return [edge types, pairs]: the probability that at least one path of the pair holds.

    Path p holds with probability s_p, and the failures are joined by a Gumbel copula with the parameter θ =
    `dependence`, which gives 1 − exp(−(Σ_p (−ln(1 − s_p))^θ)^(1/θ)). For θ = 1 the paths are independent, and this is
    1 − Π_p (1 − s_p). As θ grows, it tends to max_p s_p.
    """
    terms = np.zeros_like(supports)
    _apply_generator(supports, np.float32(dependence), terms)
    sums = sum_by_pair(terms, matches, np.ones_like(matches.reliabilities), pair_count)
    _invert_generator(sums, np.float32(1 / dependence))
    return sums


class PSTransE(PathTranslation):
    """S(h, r, t) = μ sim(h + r, t) + (1 − μ) P(at least one path holds), where sim(a, b) = 1 − tanh(scale ‖a − b‖²)."""

    Settings = PSTransESettings
    name = "PSTransE"
    checkpoint_stage = "pstranse"

    @property
    def stores_confidences(self) -> bool:
        return self.settings.support == "counted"

    @property
    def loss(self) -> Loss:
        settings = self.settings
        factors = settings.path_weight, settings.confidence_weight, settings.fact_scale, settings.path_scale
        return Loss(float(settings.margin), self.l1, True, *map(float, factors))

    def to_similarity(self, distance: Floats) -> Floats:
        return self.settings.mu * compute_similarity(distance, self.settings.fact_scale)

    def compute_supports(self, codes: Codes, edge_types: Ids) -> Floats:
        if self.stores_confidences:
            return self.get_confidences(codes, edge_types)
        return compute_similarity(self.compute_path_distances(codes, edge_types), self.settings.path_scale)

    def compute_path_term(self, supports: Floats, matches: PathMatches, pair_count: int) -> Floats:
        if self.settings.combine == "noisy-or":
            combined = compute_noisy_or(supports, matches, pair_count, self.settings.dependence)
        elif self.settings.combine == "average":
            combined = sum_by_pair(supports, matches, matches.reliabilities, pair_count)
        else:
            combined = np.zeros((len(supports), pair_count), np.float32)
            _scatter_max(supports, matches.paths, matches.pairs, combined)
        return (1 - self.settings.mu) * combined

    def describe_path(self, support: float, distance: float) -> tuple[float, str, dict[str, float]]:
        similarity = float(compute_similarity(np.array(distance), self.settings.path_scale))
        comment = (
            f"confidence {support:.2f}" if self.stores_confidences else f"similarity {support:.2f} to the relation"
        )
        return support, comment, {"similarity": similarity}

    def build_embedding_evidence(self, distance: float, path_term: float) -> Evidence:
        similarity = float(compute_similarity(np.array(distance), self.settings.fact_scale))
        term = self.settings.mu * similarity
        fraction = term / (term + path_term) if path_term else 1.0
        text = f"head + relation has similarity {similarity:.2f} to the tail, which gives {fraction:.0%} of the score"
        return Evidence("similarity", text, {"similarity": similarity, "share": fraction, "path_term": path_term})


@vector_kernel
def _apply_generator(supports: Floats, dependence: np.float32, out: Floats) -> None:
    """Apply the copula's generator (−ln x)^θ to each x = 1 − support. Most supports are 0, and are skipped."""
    for row in range(len(supports)):
        for path in range(supports.shape[1]):
            complement = ONE - supports[row, path]
            if complement < ONE:
                out[row, path] = (-math.log(max(complement, _EPSILON))) ** dependence


@vector_kernel
def _invert_generator(sums: Floats, exponent: np.float32) -> None:
    """Replace each of `sums` by 1 − exp(−sum^`exponent`)."""
    for row in range(len(sums)):
        for pair in range(sums.shape[1]):
            if sums[row, pair] > 0:
                sums[row, pair] = ONE - math.exp(-(sums[row, pair] ** exponent))


@vector_kernel
def _scatter_max(values: Floats, paths: Ids, pairs: Ids, maxima: Floats) -> None:
    for row in range(len(values)):
        for match in range(len(paths)):
            maxima[row, pairs[match]] = max(maxima[row, pairs[match]], values[row, paths[match]])
