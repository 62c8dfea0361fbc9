"""Lexical candidates and features: shared words, similar names, and mentions of one entity in the other's text.

A *cue* is the word before or after a mention. Its rate is how often a mention beside it is an edge of the query's type.
"""

import numpy as np

from abduce.graph.completer.attributes.lexicon import Lexicon
from abduce.graph.completer.features.constant_rules import sample_evenly
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.paths.walks import inline_kernel, kernel

_MENTION_FEATURES = ["mention", "position", "coverage", "last word", "cue before", "cue after", "name coverage"]
_MENTION_FEATURES += ["name weight", "name length", "homonyms"]
LEXICAL_FEATURES = (
    *(f"words {side} {name}" for side in ("target", "source") for name in _MENTION_FEATURES),
    *(f"words {name}" for name in ("cosine", "rarest", "same name", "same first", "same last", "same spelling")),
    *(f"words {name}" for name in ("prefix", "suffix", "prefix share", "length difference")),
)
_SIDE_SIZE = len(_MENTION_FEATURES)
_PAIR = 2 * _SIDE_SIZE
_CUE_COUNT = 512  # hash buckets; the first is the start or the end of the text
_MAX_POSTINGS, _MAX_CUE_EDGES, _CUE_SMOOTHING = 400, 400_000, 10


def estimate_cue_rates(graph: Graph, lexicon: Lexicon) -> Floats:
    """Return [edge types, 2 entities, 2 sides, cues] in percent: for a mention of the target, then of the source."""
    counts, step = (
        np.zeros((graph.edge_type_count, 2, 2, _CUE_COUNT), np.float32),
        len(graph.facts) // _MAX_CUE_EDGES + 1,
    )
    columns = graph.edge_sources, graph.edges.edge_types, graph.edges.targets
    _count_cues(lexicon, *(column[::step].copy() for column in columns), counts)
    totals = np.bincount(1 + lexicon.hashes[lexicon.tokens] % (_CUE_COUNT - 1), minlength=_CUE_COUNT)
    totals[0] = len(lexicon.norms)
    return (100 * step * counts / (totals + _CUE_SMOOTHING)).astype(np.float32)


@inline_kernel
def _get_field(lexicon: Lexicon, entity: int, part: int) -> slice:
    return slice(lexicon.offsets[2 * entity + part], lexicon.offsets[2 * entity + part + 1])


@inline_kernel
def _find_sequence(name: Ids, text: Ids) -> int:
    for start in range(len(text) - len(name) + 1 if len(name) else 0):
        length = 0
        while length < len(name) and text[start + length] == name[length]:
            length += 1
        if length == len(name):
            return start
    return -1


@inline_kernel
def _contains(tokens: Ids, token: int) -> bool:
    is_found = False
    for other in tokens:
        is_found |= other == token
    return is_found


@inline_kernel
def _get_cue(lexicon: Lexicon, text: Ids, position: int) -> int:
    return 1 + lexicon.hashes[text[position]] % (_CUE_COUNT - 1) if 0 <= position < len(text) else 0


@kernel
def _count_cues(lexicon: Lexicon, sources: Ids, edge_types: Ids, targets: Ids, counts: Floats) -> None:
    for edge in range(len(sources)):
        for side in range(2):
            named, other = (sources[edge], targets[edge]) if side else (targets[edge], sources[edge])
            name, text = lexicon.tokens[_get_field(lexicon, named, 0)], lexicon.tokens[_get_field(lexicon, other, 1)]
            position = _find_sequence(name, text)
            if position >= 0:
                counts[edge_types[edge], side, 0, _get_cue(lexicon, text, position - 1)] += 1
                counts[edge_types[edge], side, 1, _get_cue(lexicon, text, position + len(name))] += 1


@kernel
def add_lexical_scores(lexicon: Lexicon, source: int, scores: Floats, reached: Ids) -> int:
    """Add to the zero `scores` the entities that share a stem with `source`. List them, and return their count.

    A score sums the share of the entity's name that the source has, the converse, and the cosine of all stems.
    """
    count, first, name_end = 0, lexicon.offsets[2 * source], lexicon.offsets[2 * source + 1]
    for index in range(first, lexicon.offsets[2 * source + 2]):
        token = lexicon.tokens[index]
        if _contains(lexicon.tokens[first:index], token):
            continue
        weight = lexicon.weights[token]
        source_share = weight / lexicon.name_weights[source] if index < name_end else 0.0
        for part in range(2):
            start, stop = lexicon.posting_offsets[2 * token + part], lexicon.posting_offsets[2 * token + part + 1]
            if stop - start > _MAX_POSTINGS and part and index >= name_end:  # a stop word
                continue
            for sample in range(min(stop - start, _MAX_POSTINGS)):
                entity = lexicon.postings[sample_evenly(start, stop, _MAX_POSTINGS, sample)]
                reached[count] = entity
                count += scores[entity] == 0
                cosine = weight * weight / (lexicon.norms[source] * lexicon.norms[entity])
                scores[entity] += cosine + (source_share if part else weight / lexicon.name_weights[entity])
    return count


@kernel
def _write_mention(lexicon: Lexicon, named: int, other: int, cue_rates: Floats, out: Floats) -> None:
    """Write the features of the name of `named` in the name and the text of `other`."""
    name, other_name = lexicon.tokens[_get_field(lexicon, named, 0)], lexicon.tokens[_get_field(lexicon, other, 0)]
    text = lexicon.tokens[_get_field(lexicon, other, 1)]
    if not len(name):
        return
    for token in name:
        share = lexicon.weights[token] / lexicon.name_weights[named]
        out[2] += share * _contains(text, token)
        out[6] += share * _contains(other_name, token)
    position = _find_sequence(name, text) if out[2] else -1
    if position >= 0:
        out[0], out[1] = 1, 8 / (1 + position)
        out[4] = cue_rates[0, _get_cue(lexicon, text, position - 1)]
        out[5] = cue_rates[1, _get_cue(lexicon, text, position + len(name))]
    out[3], out[7], out[8] = _contains(text, name[len(name) - 1]), lexicon.name_weights[named], len(name)
    out[9] = lexicon.group_sizes[lexicon.name_groups[named]]


@kernel
def _compare_names(lexicon: Lexicon, source: int, target: int, out: Floats) -> None:
    first, second = lexicon.tokens[_get_field(lexicon, source, 0)], lexicon.tokens[_get_field(lexicon, target, 0)]
    if not (len(first) and len(second)):
        return
    out[0], out[1] = lexicon.name_groups[source] == lexicon.name_groups[target], first[0] == second[0]
    out[2] = first[len(first) - 1] == second[len(second) - 1]
    left = lexicon.characters[lexicon.character_offsets[source] : lexicon.character_offsets[source + 1]]
    right = lexicon.characters[lexicon.character_offsets[target] : lexicon.character_offsets[target + 1]]
    length, prefix, suffix = min(len(left), len(right)), 0, 0
    while prefix < length and left[prefix] == right[prefix]:
        prefix += 1
    while suffix < length and left[len(left) - 1 - suffix] == right[len(right) - 1 - suffix]:
        suffix += 1
    out[3], out[4], out[5] = prefix == len(left) == len(right), prefix, suffix
    out[6], out[7] = prefix / length, len(right) - len(left)


@kernel
def write_lexical_features(
    lexicon: Lexicon, cue_rates: Floats, source: int, targets: Ids, marks: Ids, rows: Floats, column: int
) -> None:
    """Add LEXICAL_FEATURES to the zeros from `column` on. `marks` is [stems], and zero between calls."""
    source_tokens = lexicon.tokens[lexicon.offsets[2 * source] : lexicon.offsets[2 * source + 2]]
    for token in source_tokens:
        marks[token] = -1
    for row, target in enumerate(targets):
        out = rows[row][column:]
        _write_mention(lexicon, np.int64(target), source, cue_rates[0], out)
        _write_mention(lexicon, source, np.int64(target), cue_rates[1], out[_SIDE_SIZE:])
        for token in lexicon.tokens[lexicon.offsets[2 * target] : lexicon.offsets[2 * target + 2]]:
            if marks[token] and marks[token] != row + 1:
                marks[token], weight = row + 1, lexicon.weights[token]
                out[_PAIR] += weight * weight / (lexicon.norms[source] * lexicon.norms[target])
                out[_PAIR + 1] = max(out[_PAIR + 1], weight)
        _compare_names(lexicon, source, np.int64(target), out[_PAIR + 2 :])
    for token in source_tokens:
        marks[token] = 0
