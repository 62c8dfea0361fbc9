"""Evidence from attributes. It quotes the words and values that counted, and the stored facts of similar entities."""

from collections.abc import Callable

import numpy as np

from abduce.core.answers import Evidence
from abduce.graph.completer.attributes.comparisons import DIFFERENCE, DISTANCE
from abduce.graph.completer.attributes.documents import (
    MAX_NAME_WORDS,
    MAX_TEXT_WORDS,
    WORD,
    build_document,
    split_stems,
    stem_word,
)
from abduce.graph.completer.attributes.features import ALL_FEATURES
from abduce.graph.completer.attributes.model import AttributeModel
from abduce.graph.data.attributes import Kind
from abduce.graph.data.store import Floats, Ids
from abduce.graph.evidence import format_path

_MAX_WORDS, _QUOTE_MARGIN, _MAX_COMPARED = 5, 30, 500
_MIN_WORD_WEIGHT = 1.5  # A word that more than a fifth of the entities have is not listed.
_MIN_LOG_RATIO = 0.3
_RANK = ALL_FEATURES.index("projection rank")


def build_attribute_evidence(
    model: AttributeModel, source: int, edge_type: int, target: int, features: Floats, candidate_count: int
) -> dict[str, Callable[[], list[Evidence]]]:
    """Return, for each feature family, a function that builds the evidence of an answer."""

    def describe_rank() -> list[Evidence]:
        rank = int(features[_RANK]) + 1
        text = f"projection: by their attributes, it ranks {rank} of {candidate_count} candidates"
        return (
            [Evidence("projection", text, {"rank": rank})]
            if model.vectors.neighbors[[source, target], 0].min() >= 0
            else []
        )

    return {
        "words": lambda: (
            _find_mention(model, source, target)
            or _find_mention(model, target, source)
            or _describe_words(model, source, target)
        ),
        "neighbor": lambda: _find_neighbor(model, source, edge_type, target),
        "projection": describe_rank,
        "value": lambda: build_value_evidence(
            model, model.graph.to_facts(*np.array([[source], [edge_type], [target]]))[0]
        ),
    }


def build_value_evidence(model: AttributeModel, fact: Ids, *, against: bool = False) -> list[Evidence]:
    """Return the comparison of values that speaks most for `fact`, or most against it, if any does."""
    graph, comparisons, (head, relation, tail) = model.graph, model.comparisons, fact.tolist()
    results, bins, ratios = (part[0] for part in comparisons.look_up(model.value_table, fact[None]))
    if (strengths := -ratios if against else ratios).max() < _MIN_LOG_RATIO:
        return []
    index, store = int(strengths.argmax()), graph.attributes
    (operation, *columns), result = comparisons.specifications[relation, index], float(results[index])
    values, parts = [], []
    for entity, column in zip((head, tail), columns, strict=True):
        pairs = store.get_values(entity, Kind.LATITUDE, Kind.LONGITUDE)
        if operation != DISTANCE:
            pairs = [pair for pair in store.get_values(entity) if pair[0] == comparisons.attributes[column]][:1]
        values += [(graph.entities.names[entity], store.names[attribute], value) for attribute, value in pairs]
        listed = ", ".join(f"{store.get_label(attribute)} {value}" for attribute, value in pairs)
        parts.append(f"{graph.entities.get_label(entity)} has {listed}")
    name, outcome = "equality", "equal" if result else "different"
    if operation in (DIFFERENCE, DISTANCE):
        name = "distance" if operation == DISTANCE else "difference"
        unit = (
            " km"
            if operation == DISTANCE
            else " years"
            if store.kinds[comparisons.attributes[columns[0]]] == Kind.DATE
            else ""
        )
        outcome = f"a {name} of {round(result, 2):,g}{unit}"
    counts = comparisons.counts[relation, index]
    shares = (counts[bins[index]] / counts.sum(axis=0)).tolist()
    text = f"{'against' if against else 'value'}: {', and '.join(parts)}: {outcome}"
    text += (
        f"  (like {shares[0]:.0%} of {graph.relations.get_label(relation)} facts, and {shares[1]:.0%} of random pairs)"
    )
    details = {
        "comparison": name,
        "values": values,
        "result": result,
        "fact_share": shares[0],
        "random_share": shares[1],
    }
    return [Evidence("value", text, details | ({"against": True} if against else {}))]


def _find_mention(model: AttributeModel, entity: int, mentioned: int) -> list[Evidence]:
    graph = model.graph
    name, text = split_stems(build_document(graph, mentioned).name, MAX_NAME_WORDS), build_document(graph, entity).body
    words = list(WORD.finditer(text))[:MAX_TEXT_WORDS]
    stems = [stem_word(word[0]) for word in words]
    starts = [start for start in range(len(stems)) if name and stems[start : start + len(name)] == name]
    if not starts:
        return []
    start, stop = words[starts[0]].start(), words[starts[0] + len(name) - 1].end()
    quote = text[max(start - _QUOTE_MARGIN, 0) : start].rpartition(" | ")[2] + text[start:stop]
    quote += text[stop : stop + _QUOTE_MARGIN].partition(" | ")[0]
    names, get_label = graph.entities.names, graph.entities.get_label
    details = {"entity": names[entity], "mentioned": names[mentioned], "words": [text[start:stop]], "quote": quote}
    return [
        Evidence(
            "mention",
            f'mention: the text of {get_label(entity)} names {get_label(mentioned)}: "...{quote}..."',
            details,
        )
    ]


def _describe_words(model: AttributeModel, source: int, target: int) -> list[Evidence]:
    if not (words := _find_shared_words(model, source, target)):
        return []
    entities = model.graph.entities
    text = f"words: {entities.get_label(source)} and {entities.get_label(target)} share {', '.join(words)}"
    return [Evidence("words", text, {"entities": [entities.names[source], entities.names[target]], "words": words})]


def _find_shared_words(model: AttributeModel, first: int, second: int) -> list[str]:
    """Return the rarest words of `first` whose stems `second` has too."""
    lexicon, document = model.lexicon, build_document(model.graph, first)
    tokens, others = (
        lexicon.tokens[lexicon.offsets[2 * entity] : lexicon.offsets[2 * entity + 2]].tolist()
        for entity in (first, second)
    )
    words = WORD.findall(document.name)[:MAX_NAME_WORDS] + WORD.findall(document.body)[:MAX_TEXT_WORDS]
    shared = {token: word for token, word in zip(tokens, words, strict=False) if token in others}
    order = sorted(shared, key=lambda token: -lexicon.weights[token])[:_MAX_WORDS]
    return [shared[token] for token in order if lexicon.weights[token] >= _MIN_WORD_WEIGHT]


def _find_neighbor(model: AttributeModel, source: int, edge_type: int, target: int) -> list[Evidence]:
    """Return the stored fact that differs from the answer's only by the most similar entity at one end."""
    graph, units, options = model.graph, model.vectors.units, []
    for fixed, direction, entity in (target, graph.inverse[edge_type], source), (source, edge_type, target):
        others = graph.get_targets(np.array([fixed]), np.array([direction]))[1]
        nearest = np.intersect1d(others, model.vectors.neighbors[entity])
        others = np.setdiff1d(np.union1d(others[:: len(others) // _MAX_COMPARED + 1], nearest), [entity])
        if len(others):
            cosines = units[others] @ units[entity]
            other = int(others[cosines.argmax()])
            options.append(
                (float(cosines.max()), entity, other, (other, target) if fixed == target else (source, other))
            )
    if not options or max(options)[0] <= 0:
        return []
    cosine, entity, other, (start, end) = max(options)
    get_label, words = graph.entities.get_label, _find_shared_words(model, entity, other)
    path = format_path(graph, [start, end], [edge_type])
    text = f"neighbor: {get_label(entity)} resembles {get_label(other)}, and {path}"
    text += f"  (cosine {cosine:.2f}{'; both have ' + ', '.join(words) if words else ''})"
    details = {"entity": graph.entities.names[entity], "neighbor": graph.entities.names[other], "cosine": cosine}
    return [
        Evidence("neighbor", text, {"facts": [graph.decode_edge(start, edge_type, end)], **details, "words": words})
    ]
