"""PTransE with additive paths (Lin et al., 2015): the average support of the paths between two entities."""

from dataclasses import dataclass

import numpy as np

from abduce.core.answers import Evidence
from abduce.core.models.settings import declare_setting
from abduce.graph.data.store import Floats, Ids
from abduce.graph.embeddings.path_translation import PathMatches, PathTranslation, PathTranslationSettings, sum_by_pair
from abduce.graph.embeddings.pcra import Codes
from abduce.graph.embeddings.sgd import Loss
from abduce.graph.embeddings.translation import Count, Weight


@dataclass(frozen=True)
class PTransESettings(PathTranslationSettings):
    epochs: Count = 100
    max_distance: Weight = declare_setting("reward", 20.0)  # C, the distance at which a path's support is zero


class PTransE(PathTranslation):
    """S(h, r, t) = −‖h + r − t‖ + Σ_p R(p | h, t) P(r | p) [C − ‖p − r‖]₊, where the reliabilities R sum to one."""

    Settings = PTransESettings
    name = "PTransE"
    checkpoint_stage = "ptranse"

    @property
    def loss(self) -> Loss:
        return Loss(float(self.settings.margin), self.l1, False, float(self.settings.path_weight))

    def compute_supports(self, codes: Codes, edge_types: Ids) -> Floats:
        rewards = np.maximum(self.settings.max_distance - self.compute_path_distances(codes, edge_types), 0)
        return self.get_confidences(codes, edge_types) * rewards

    def compute_path_term(self, supports: Floats, matches: PathMatches, pair_count: int) -> Floats:
        return sum_by_pair(supports, matches, matches.reliabilities, pair_count)

    def describe_path(self, support: float, distance: float) -> tuple[float, str, dict[str, float]]:
        confidence = support / (self.settings.max_distance - distance)
        return confidence, f"confidence {confidence:.2f}, distance {distance:.3g}", {"distance": distance}

    def build_embedding_evidence(self, distance: float, path_term: float) -> Evidence:
        term = max(self.settings.max_distance - distance, 0)  # Measured from C, as the paths are.
        fraction = term / (term + path_term) if path_term else 1.0
        text = f"head + relation is at distance {distance:.3g} from the tail, which gives {fraction:.0%} of the support"
        return Evidence("similarity", text, {"distance": distance, "share": fraction, "path_term": path_term})
