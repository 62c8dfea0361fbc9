"""The state of the server: the imports of one Lean file, and the declarations that the file has so far."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abduce.core.models.directory import MANIFEST
from abduce.premises.data.lean.declarations import Declaration, check_protocol_version
from abduce.premises.data.lean.project import MODEL_DIRECTORY
from abduce.premises.data.lean.workspace import Workspace
from abduce.premises.rankers.lean.model import SHIPPED_MODEL, ProjectModel
from abduce.premises.rankers.lean.modules import ModuleCache
from abduce.premises.rankers.lean.selector import Selector
from abduce.premises.rankers.lean.table import DeclarationTable

_WARM_UP = Declaration("example", ["i #0", "i #0", "ii f", "io p", "ioo $forall"], uses=["example"])


class Session:
    def __init__(self, request: Mapping[str, Any]) -> None:
        check_protocol_version(request["version"])
        self._model_directory = Path(request["data_directory"], MODEL_DIRECTORY)
        self._model_stamp = self._read_model_stamp()
        model = ProjectModel.load(self._model_directory if self._model_stamp else SHIPPED_MODEL)
        cache = ModuleCache(Workspace(request["executable"], list(map(Path, request["search_path"]))))
        modules = {module.name: module for module in cache.load_closure(request["modules"])}
        for name in model.modules:  # The project's other files give only their proofs.
            if name not in modules and (module := cache.read_module(name, allow_outdated=True)):
                modules[name] = module
        self._selector = Selector(list(modules.values()), set(request["modules"]), model)
        self._selector.set_current_file(DeclarationTable.from_declarations([_WARM_UP]))
        self._selector.suggest(_WARM_UP.tokens, 1, evidence_count=1)  # This loads the kernels.
        self._current_ids: Sequence[str] | None = None
        self._table, self._rows = DeclarationTable.from_declarations([]), dict[str, int]()

    def is_outdated(self) -> bool:
        """Whether the project has been trained since the session was opened."""
        return self._read_model_stamp() != self._model_stamp

    def answer_request(self, request: Mapping[str, Any], declarations: Mapping[str, Any]) -> list[Any]:
        """`declarations` has the JSON of each id in the request's `current_file`."""
        if (ids := request["current_file"]) != self._current_ids:
            new_ids = [key for key in ids if key not in self._rows]
            table = DeclarationTable.from_declarations([Declaration.from_json(declarations[key]) for key in new_ids])
            self._rows |= {key: row for row, key in enumerate(new_ids, len(self._table))}
            self._table, self._current_ids = DeclarationTable.concatenate([self._table, table]), ids
            self._selector.set_current_file(self._table.take(np.array([self._rows[key] for key in ids], np.int64)))
        options = {"caller": request["caller"], "evidence_count": request["evidence_count"]}
        suggestions = self._selector.suggest(request["goal"], request["count"], **options)
        # Lean's JSON has nested pairs for a triple.
        return [[entry.name, [entry.score, [item.text for item in entry.evidence]]] for entry in suggestions]

    def _read_model_stamp(self) -> int | None:
        manifest = self._model_directory / MANIFEST
        return manifest.stat().st_mtime_ns if manifest.is_file() else None
