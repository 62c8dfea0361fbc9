"""Looking up entities and their stored facts. These commands exist in Python and HTTP only."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest

from abduce.core.answers import HtmlRenderable
from abduce.core.options import accept_options, declare_option, define_options
from abduce.graph.commands.options import ModelLike, declare_top
from abduce.graph.results import Match

_MIN_FUZZY_LENGTH, _MAX_FUZZY_LENGTH = 3, 100
# Of 100. They admit one wrong letter in four, and in a part of a label one in five.
_MIN_SIMILARITY, _MIN_PARTIAL_SIMILARITY = 74, 79


@dataclass(frozen=True)
class FactGroup:
    """The stored facts of one entity in one relation and direction."""

    relation: str
    label: str
    direction: str  # "out" if the entity is the head, "in" if it is the tail, and "both" if the relation is symmetric
    count: int
    entities: tuple[Match, ...]  # the other ends, by descending degree


@dataclass(frozen=True)
class EntityFacts(HtmlRenderable):
    name: str
    label: str
    groups: tuple[FactGroup, ...]  # those in which the entity is the head come first
    attributes: tuple[tuple[str, str], ...]  # the label and the value of each


@define_options
class SearchOptions:
    text: str = declare_option("--text", "A part of a name or label.", default="", kw_only=False)
    top: int = declare_top(default=10)


@define_options
class EntityFactsOptions:
    entity: str = declare_option("--entity", "A name or label.", default="", kw_only=False)
    top: int = declare_top(default=100)


@accept_options(SearchOptions)
def search(model: ModelLike, options: SearchOptions) -> list[Match]:
    """Return the entities whose name or label contains `text`, ignoring case, diacritics and surrounding spaces.

    Exact matches come first, and the others by degree. If none is exact, similar spellings follow.
    """
    from abduce.graph.data.vocabulary import to_search_key
    from abduce.graph.model import load

    graph, key = load(model).graph, to_search_key(options.text)
    entities, degrees, (names, labels) = graph.entities, graph.degrees, graph.entities.search_keys
    ids = [entity for entity, name in enumerate(names) if key in name or key in labels[entity]]
    exact_ids = {entity for entity in ids if key in (names[entity], labels[entity])}
    ids = nsmallest(
        options.top, ids, key=lambda i: (entities.names[i] != options.text, i not in exact_ids, -degrees[i])
    )
    if not exact_ids and len(ids) < options.top and _MIN_FUZZY_LENGTH <= len(key) <= _MAX_FUZZY_LENGTH:
        similarities = _find_similar(key, labels)
        similar_ids = nsmallest(options.top, similarities, key=lambda i: (-similarities[i], -degrees[i]))
        ids = list(dict.fromkeys([*ids, *similar_ids]))[: options.top]
    return [Match(entities.names[i], entities.get_label(i), int(degrees[i])) for i in ids]


@accept_options(EntityFactsOptions)
def list_entity_facts(model: ModelLike, options: EntityFactsOptions) -> EntityFacts:
    """Return the attributes and the stored facts of `entity`, up to `top` for each relation and direction."""
    from abduce.graph.model import load

    graph = load(model).graph
    entities, edges, entity = graph.entities, graph.edges, graph.entities.find(options.entity)
    groups = []
    for index in range(*edges.list_offsets[entity : entity + 2]):
        relation, is_inverse = divmod(int(edges.list_types[index]), 2)
        targets = edges.targets[slice(*edges.list_starts[index : index + 2])]
        listed = targets[(-graph.degrees[targets]).argsort(kind="stable")[: options.top]].tolist()
        matches = tuple(Match(entities.names[i], entities.get_label(i), int(graph.degrees[i])) for i in listed)
        direction = "both" if graph.symmetric[relation] else "in" if is_inverse else "out"
        names = graph.relations.names[relation], graph.relations.get_label(relation)
        groups.append(FactGroup(*names, direction, len(targets), matches))
    groups.sort(key=lambda group: group.direction == "in")
    attributes = tuple((graph.attributes.get_label(i), value) for i, value in graph.attributes.get_values(entity))
    return EntityFacts(entities.names[entity], entities.get_label(entity), tuple(groups), attributes)


def _find_similar(key: str, labels: Sequence[str]) -> dict[int, float]:
    """Return a similarity by index, for the `labels` that resemble `key` as a whole or in a part."""
    from rapidfuzz import fuzz, process

    whole = process.extract(key, labels, scorer=fuzz.ratio, score_cutoff=_MIN_SIMILARITY, limit=None)
    similarities = {index: score for _, score, index in whole}
    # `partial_ratio` aligns the shorter string, so it would match every short label that `key` contains.
    longer = [label if len(label) > len(key) else None for label in labels]
    parts = process.extract(key, longer, scorer=fuzz.partial_ratio, score_cutoff=_MIN_PARTIAL_SIMILARITY, limit=None)
    similarities |= {index: max(score, similarities.get(index, 0)) for _, score, index in parts}
    return {index: score + fuzz.ratio(key, labels[index]) for index, score in similarities.items()}
