"""The model of a Lean project: trees, and the names of the modules whose proofs inform a ranking.

The statements and proofs themselves stay in the module cache, so they are current without training the trees again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from abduce.core.errors import ModelError
from abduce.core.io.files import PathLike
from abduce.core.models.directory import Manifest, load_model, save_model
from abduce.core.models.settings import serialize_settings
from abduce.premises.rankers.cascade.ranker import MIN_THEOREM_COUNT
from abduce.premises.rankers.cascade.stages import Cascade
from abduce.premises.rankers.cascade.training import CascadeSettings, train_cascade
from abduce.premises.rankers.context import REASONER
from abduce.premises.rankers.lean.training import ModuleLibrary, sample_examples

METHOD = "lean"
SHIPPED_MODEL = Path(__file__).parent / "shipped"
DEFAULT_SETTINGS = replace(CascadeSettings(), stages=1, trees=250, example_count=3000)

_MAX_COUNT_RATIO = 1.25
_MAX_COUNT_DIFFERENCE = 50


@dataclass(frozen=True)
class ProjectModel:
    manifest: Manifest
    cascade: Cascade
    modules: Sequence[str]  # the project's own
    proof_counts: Sequence[int]  # of the project and of the whole library, when the trees were trained

    @classmethod
    def train(
        cls, source: ModuleLibrary, modules: Sequence[str], settings: CascadeSettings, seed: int, jobs: int | None
    ) -> Self:
        """With too few proofs, or with `settings.trees` 0, the model has the shipped trees."""
        proof_counts = count_proofs(source, modules)
        if proof_counts[1] < MIN_THEOREM_COUNT or not settings.trees:
            cascade = cls.load(SHIPPED_MODEL).cascade
        else:
            examples = sample_examples(source, set(modules), settings.example_count, seed)
            cascade = train_cascade(examples, settings, seed, jobs, None)
        return cls(Manifest(REASONER, METHOD, serialize_settings(settings), seed), cascade, modules, proof_counts)

    def is_reusable(self, settings: CascadeSettings, seed: int, proof_counts: Sequence[int]) -> bool:
        """Whether the trees have `settings` and `seed`, and the number of proofs has changed little since."""
        low, high = np.sort([self.proof_counts, proof_counts], axis=0)
        has_changed = ((high > _MAX_COUNT_RATIO * low) & (high - low > _MAX_COUNT_DIFFERENCE)).any()
        return not has_changed and (self.manifest.settings, self.manifest.seed) == (serialize_settings(settings), seed)

    def save(self, path: PathLike) -> None:
        arrays, documents = self.cascade.to_stored()
        project = {"modules": self.modules, "proof_counts": self.proof_counts}
        save_model(path, self.manifest, arrays, documents | {"project": project})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        stored = load_model(path, REASONER)
        if stored.manifest.method != METHOD:
            raise ModelError("is not the model of a Lean project", file=path)
        cascade, project = Cascade.from_stored(stored.arrays, stored.documents), stored.documents["project"]
        return cls(stored.manifest, cascade, project["modules"], project["proof_counts"])


def count_proofs(source: ModuleLibrary, modules: Sequence[str]) -> list[int]:
    """Return the number of proofs to learn from in `modules`, and in all of `source`."""
    has_proof = source.find_training_theorems()
    return [int(has_proof[source.select_rows(set(modules))].sum()), int(has_proof.sum())]
