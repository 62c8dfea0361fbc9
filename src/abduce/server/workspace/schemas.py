"""The request bodies of the workspace's routes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from abduce import graph
from abduce.core.options import get_option_specs
from abduce.graph.data.options import FactOptions
from abduce.server.requests import Name, build_option_fields

_Text = Annotated[str, Field(min_length=1)]  # With a constraint, pydantic also rejects lone surrogates.
_Triple = Annotated[list[_Text], Field(min_length=3, max_length=3)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


TableOptions: Any = create_model(
    "TableOptions", __base__=_Body, **build_option_fields(FactOptions, *get_option_specs(FactOptions))
)
Training: Any = create_model(
    "Training",
    __base__=_Body,
    **build_option_fields(graph.train, "method", "effort", "seed", "symmetric", "functional", "closed"),
)


class NewGraph(_Body):
    name: str = Field(min_length=1, max_length=200)


class FileSettings(_Body):
    name: Name
    role: Literal["facts", "negatives", "nodes", "labels"] = "facts"
    options: TableOptions = TableOptions()


class DecisionEvidence(_Body):
    text: _Text


class Decision(_Body):
    fact: _Triple
    verdict: Literal["accepted", "rejected"] | None = Field(description="null withdraws the decision")
    labels: _Triple | None = None
    probability: float | None = Field(None, ge=0, le=1)
    evidence: list[DecisionEvidence] = Field([], max_length=100)
