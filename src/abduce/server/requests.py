"""The body of each route, and the library call that answers it. A field holds content, never a path."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Literal
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from abduce import graph, premises, temporal
from abduce.core.answers import MAX_IDENTIFIER_CHARACTERS, Failure, to_json
from abduce.core.errors import InputError, suggest_names
from abduce.core.options import get_option_specs, select_options
from abduce.graph.commands.search import list_entity_facts
from abduce.premises.commands.prove import ProveOptions
from abduce.premises.logic.formula_graph import build_formula_graph
from abduce.premises.logic.tptp.reader import load_problem
from abduce.premises.logic.tptp.writer import Subproblem, format_formula, format_statement
from abduce.server.service import Service
from abduce.server.settings import Limits
from abduce.temporal.inference.calendars import format_calendar
from abduce.temporal.inference.timeline import localize_timeline
from abduce.temporal.values.locales import get_region
from abduce.temporal.values.zones import parse_zone

MAX_TOP, MAX_TEXT_CHARACTERS, MAX_OPTIONS = 10_000, 200_000, 100

_FAIL_FAST = Field(fail_fast=True)  # Otherwise pydantic builds an error for every invalid element of a list.

Name = Annotated[str, Field(max_length=MAX_IDENTIFIER_CHARACTERS)]
Names = Annotated[list[Name], _FAIL_FAST]

ROUTES: dict[str, type[Request]] = {}  # by path below /v1/

# HTTP bounds the size of values, which Python and the CLI leave to the caller.
_BOUNDED_TYPES: dict[Any, Any] = {str: Name, list[str]: Names, dict: dict[Name, Name]}
_CONSTRAINTS: dict[str, Any] = {"top": {"le": MAX_TOP}, "evidence": {"le": 100}, "false_alarms": {"ge": 0, "lt": 1}}
_CONSTRAINTS["effort"] = {"gt": 0, "le": 100}

# The latest request of each type that searched a whole workspace graph, and its result, so that a reload is instant.
_latest_searches: WeakKeyDictionary[graph.Model, dict[type, tuple[Request, Any]]] = WeakKeyDictionary()


def build_option_fields(command: Any, *option_names: str) -> dict[str, Any]:
    """Return pydantic fields for the named options of `command`, a library function or a class of options.

    Options are listed one by one because others, such as paths and prover command lines, must not reach the network.
    """
    fields: dict[str, Any] = {}
    for name in option_names:
        spec, default = get_option_specs(getattr(command, "options_type", command))[name]
        value_type = _BOUNDED_TYPES.get(spec.value_type, spec.value_type)
        field = Field(
            [] if default == () else default, **{"ge": spec.minimum, "le": spec.maximum, **_CONSTRAINTS.get(name, {})}
        )
        fields[name] = (value_type | None if default is None else value_type, field)
    return fields


def add_route(path: str, command: Any = None, *option_names: str, batch_command: Any = None) -> Callable[[Any], Any]:
    """Register a request class, adding as fields the named options of the library function `command`."""
    fields = build_option_fields(command, *option_names)

    def register(base: Any) -> Any:
        base.command, base.batch_command = staticmethod(command), staticmethod(batch_command)
        ROUTES[path] = create_model(base.__name__, __base__=base, __module__=__name__, __doc__=base.__doc__, **fields)
        return ROUTES[path]

    return register


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    executor: ClassVar[str] = "quick"
    command: ClassVar[Any]
    batch_command: ClassVar[Any]
    per_item_fields: ClassVar[set[str]] = set()  # those in which requests that are answered together may differ

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        raise NotImplementedError

    def answer_many(self, items: list[dict[str, Any]], service: Service) -> Iterable[Any]:
        """Answer requests that are equal to this one except in `per_item_fields`; none, if that saves no work."""
        return ()

    def get_prover_seconds(self, limits: Limits) -> float:
        """Return the prover time that the request asks for."""
        return 0.0


class _ProblemRequest(Request):
    problem: str = Field(description="TPTP or SMT-LIB text", examples=["fof(a, axiom, p). fof(c, conjecture, p)."])
    name: Name = "problem"


class _SelectionRequest(_ProblemRequest):
    statements: bool = Field(False, description="Add the selected premises and the goals, and the reduced problem")

    def _add_statements(self, result: Subproblem) -> Any:
        """Names need not be unique, so a statement is identified by its name, file, line and text together."""
        if not (self.statements and result.statements):
            return result
        fields = ("name", "role", "file", "line", "dialect")
        statements = [
            {name: getattr(statement, name) for name in fields} | {"text": format_statement(statement)}
            for statement in result.statements
        ]
        return to_json(result) | {"statements": statements, "reduced_problem": result.reduced_problem()}


@add_route("premises/prove", premises.prove, "use", "avoid", "minimise", "check", "tstp")
class Prove(_SelectionRequest):
    """Prove a problem, and name the premises that its proof needs."""

    executor = "proof"
    time_limit: float | None = Field(None, gt=0, description="Seconds; by default 10, or the server's limit if less")

    def get_prover_seconds(self, limits: Limits) -> float:
        return self.time_limit or min(ProveOptions.time_limit, limits.max_seconds)

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        options = self.model_dump(exclude={"problem", "name", "time_limit", "statements"})
        problem, time_limit = service.wrap_problem(self.problem, self.name), self.get_prover_seconds(service.limits)
        result = premises.prove(problem, model=service.ranker, time_limit=time_limit, jobs=1, cancel=cancel, **options)
        return self._add_statements(result)


@add_route("premises/rank", premises.rank, "top")
class Rank(_SelectionRequest):
    """Rank a problem's premises."""

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        problem = service.wrap_problem(self.problem, self.name)
        return self._add_statements(premises.rank(problem, model=service.ranker, **self.model_dump(include={"top"})))


@add_route("premises/draw")
class Draw(_ProblemRequest):
    """Give one formula's text and graph; by default, the goal's."""

    formula: Name | None = None
    text: str | None = Field(None, description="Chooses among formulas of one name, by its text in `statements`")

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        problem = load_problem(service.wrap_problem(self.problem, self.name))
        formulas = {
            entry.name: entry.formula
            for entry in problem.statements
            if self.text is None or entry.name != self.formula or format_statement(entry) == self.text
        }
        name = (problem.goals or problem.statements)[0].name if self.formula is None else self.formula
        if name not in formulas:
            raise InputError(f"there is no formula named {name}", remedy=suggest_names(name, formulas))
        return {"name": name, "text": format_formula(formulas[name]), **build_formula_graph(formulas[name]).to_json()}


class _GraphRequest(Request):
    graph_id: Name | None = Field(
        None, alias="graph", description="A graph of the workspace; by default the served one"
    )

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        model, options = service.get_graph_model(self.graph_id), self.model_dump(exclude={"graph_id"})
        results = _latest_searches.setdefault(model, {}) if self.graph_id and self.executor == "whole-graph" else {}
        if type(self) not in results or results[type(self)][0] != self:
            results[type(self)] = self, self.command(model, **options, **select_options(self.command, {"jobs": 1}))
        return results[type(self)][1]


class _AddedFactsRequest(_GraphRequest):
    with_facts: Annotated[list[tuple[Name, Name, Name]], _FAIL_FAST] | None = Field(None, alias="with", min_length=1)


@add_route("graph/score", graph.score, "evidence", batch_command=graph.score_many)
class Score(_AddedFactsRequest):
    """Give the probability of a fact."""

    per_item_fields: ClassVar[set[str]] = {"head", "relation", "tail"}
    head: Name = Field(examples=["Porto"])
    relation: Name = Field(examples=["speaks"])
    tail: Name = Field(examples=["Portuguese"])

    def answer_many(self, items: list[dict[str, Any]], service: Service) -> Iterable[Any]:
        triples = [(item["head"], item["relation"], item["tail"]) for item in items]
        options = self.model_dump(exclude={"graph_id", *self.per_item_fields})
        return self.batch_command(service.get_graph_model(self.graph_id), triples, jobs=1, **options)


class _CandidatesRequest(_GraphRequest):
    candidates: Names | None = Field(None, min_length=1, description="The names of the permitted answers")


@add_route("graph/predict", graph.predict, "top", "types", "min_probability", batch_command=graph.predict_many)
class Predict(Score, _CandidatesRequest):
    """Answer a query in which one of head, relation and tail is "?"."""

    tail: Name = Field(examples=["?"])


@add_route("graph/audit", graph.audit, "top", "relations", "evidence", "per_relation")
class Audit(_AddedFactsRequest):
    """List the stored facts that are most likely to be incorrect."""

    executor = "whole-graph"


@add_route("graph/complete", graph.complete, "top", "entity", "restatements", "types", "min_probability")
class Complete(Audit, _CandidatesRequest):
    """List the most probable missing facts."""


@add_route("graph/duplicates", graph.find_duplicates, "top", "evidence", "min_probability")
class Duplicates(_AddedFactsRequest):
    """List the pairs of entities that are probably the same thing."""

    executor = "whole-graph"


@add_route("graph/rules", graph.rules, "top", "relations")
class Rules(_GraphRequest):
    """List the rules that were learned."""


@add_route("graph/search", graph.search, "text", "top")
class Search(_GraphRequest):
    """Find entities by part of their name or label, or by a similar spelling."""


@add_route("graph/facts", list_entity_facts, "entity", "top")
class EntityFacts(_GraphRequest):
    """List the stored facts of an entity."""


class _TextRequest(Request):
    executor = "time"
    per_item_fields: ClassVar[set[str]] = {"id", "text", "turns", "options"}
    id: Name | int = 1
    text: str | None = Field(None, examples=["The meeting took ___ and ended at 5 pm."])
    turns: Annotated[list[str], _FAIL_FAST] | None = Field(None, description="A dialogue, in place of text")

    @model_validator(mode="after")
    def _validate_text(self) -> _TextRequest:
        if (self.text is None) == (self.turns is None):
            raise ValueError('give either "text" or "turns"')
        self.text = "\n".join(self.turns or ()) if self.text is None else self.text
        if len(self.text) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"the text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
        return self

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        return self.command(**select_options(self.command, self.model_dump()), text=self.text, **service.time_options)

    def answer_many(self, items: list[dict[str, Any]], service: Service) -> Iterable[Any]:
        records = [{name: value for name, value in item.items() if name != "turns"} for item in items]
        options = select_options(self.batch_command, self.model_dump(exclude=self.per_item_fields))
        return self.batch_command(records, jobs=1, **options, **service.time_options)


@add_route("time/parse", temporal.parse, "now", "locale", "encoder", batch_command=temporal.parse_many)
class Parse(_TextRequest):
    """Find and resolve the times of a text."""

    format: Literal["ics", "timeml"] | None = Field(None, description="Add a field of this name with the document")
    zone: Name | None = Field(None, description="For ics, the time zone of events that state none")

    def answer(self, service: Service, cancel: threading.Event) -> Any:
        return self._add_document(super().answer(service, cancel))

    def answer_many(self, items: list[dict[str, Any]], service: Service) -> Iterable[Any]:
        return map(self._add_document, super().answer_many(items, service))

    def _add_document(self, parsed: temporal.Parsed | Failure) -> Any:
        if self.zone and self.format != "ics":
            raise InputError('zone applies only to the format "ics"', remedy="`time/timeline` takes it too.")
        if self.format is None or isinstance(parsed, Failure):
            return parsed
        if self.format == "timeml":
            return to_json(parsed) | {"timeml": parsed.to_timeml()}
        timeline = localize_timeline(
            parsed.to_timeline(), parse_zone(self.zone, get_region(self.model_dump()["locale"]))
        )
        return to_json(parsed) | {"ics": format_calendar([timeline])}


@add_route("time/check", temporal.check, "now", "locale", "encoder", "false_alarms", batch_command=temporal.check_many)
class Check(_TextRequest):
    """Flag implausible and contradictory times."""


@add_route(
    "time/timeline", temporal.build_timeline, "now", "locale", "encoder", "zone", batch_command=temporal.build_timelines
)
class Timeline(_TextRequest):
    """List the dated events of a text in chronological order."""


@add_route("time/fill", temporal.fill, batch_command=temporal.fill_many)
class Fill(_TextRequest):
    """Rank the options for a blank, or propose a value."""

    options: Names = Field([], max_length=MAX_OPTIONS)
    explain: Literal["problog"] | None = None
