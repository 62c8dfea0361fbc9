"""Graphs with injected duplicates: an entity gets a second record with an altered name, and they share its facts."""

import csv
import gzip
import logging
import random
import re
import string
import unicodedata
from collections import defaultdict
from functools import cache
from urllib.parse import unquote

import polars as pl

from abduce.graph.data.reading.facts import read_facts
from abduce.graph.data.reading.labels import read_labels
from abduce.graph.data.store import Graph

# A graph is the files of its facts and, optionally, the file and columns of its labels.
GRAPHS = {
    "countries": (["user-formats/countries.tsv.gz"], None),
    "countries-wide": (["user-formats/countries-wide.csv.gz"], None),
    "air routes, codes": (
        ["user-formats/air-routes-latest-edges.csv.gz"],
        ("user-formats/air-routes-latest-nodes.csv.gz", None),
    ),
    "air routes": (
        ["user-formats/air-routes-latest-edges.csv.gz"],
        ("user-formats/air-routes-latest-nodes.csv.gz", "1,6"),
    ),
    "goslim": (["user-formats/goslim.owl.gz"], None),
    "music": (["user-formats/music.ttl.gz"], None),
    "UMLS": ([f"UMLS/{split}.tsv.gz" for split in ("train", "valid", "test")], None),
    "Kinship": ([f"Kinship/{split}.tsv.gz" for split in ("train", "valid", "test")], None),
    "NELL": (["GraIL-nell_v1/train.tsv.gz"], None),
    "FB15k-237": (["FB15k-237/train.tsv.gz"], ("FB15k-237/labels.tsv.gz", None)),
    "FB15k-237, sparse": (["FB15k-237/test.tsv.gz"], ("FB15k-237/labels.tsv.gz", None)),
    "WN18RR": (["WN18RR/train.tsv.gz"], ("WN18RR/labels.tsv.gz", None)),
    "Hetionet": (["user-formats/hetionet-edges-5k.sif.gz"], ("user-formats/hetionet-nodes.tsv.gz", None)),
    "ILPC-small": (["ILPC-small/train.tsv.gz"], None),
    "schema.org": (["user-formats/schemaorg-current-https.ttl.gz"], None),
}
HELD_OUT = ("schema.org", "ILPC-small")  # These are never used to train the classifier or to choose a setting.
ALTERATIONS = ("typo", "case", "accent", "abbreviation", "word order", "suffix", "alias")
_SUFFIXES = ("2", "1", "(2)", "(old)", "(duplicate)", "dup", "copy", "new", "Inc.", "Ltd", "II", "v2", "alt", "(1998)")
_ACCENTS = dict(zip("aeioucnsz", ("áàâä", "éèêë", "íî", "óôö", "úü", "çč", "ñ", "š", "ž"), strict=True))
_NAMESPACE = re.compile(r".*://.*[/#](?=.)|(?:[\w. ]+::?)+(?=\S)")


@cache
def read_graph(data, name):
    """Return the facts, as a list of triples, and the labels of a graph."""
    logging.disable(logging.WARNING)
    files, label_source = GRAPHS[name]
    facts = read_facts([data / "graph" / file for file in files])
    labels = read_labels(data / "graph" / label_source[0], label_source[1]) if label_source else facts.labels
    return facts.frame.rows(), labels


def read_country_aliases(data):
    """Return the other names that the countries really have: official names, other spellings and translations."""
    with gzip.open(data / "graph/user-formats/countries-wide.csv.gz", "rt", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    columns = ("name.official", "translations.deu.common", "translations.fra.common", "translations.rus.common", "cca3")
    return {row["name.common"]: sorted({row[column] for column in columns} - {row["name.common"]}) for row in rows}


def build_graph(facts, labels):
    return Graph.from_frame(pl.DataFrame(facts, schema=["head", "relation", "tail"], orient="row"), labels=labels)


def alter_text(text, alteration, rng, vocabulary):
    """Return `text` with one alteration, or unchanged if that does not apply. `vocabulary` is the graph's words."""
    separator = "_" if "_" in text else "" if " " not in text and re.search("[a-z][A-Z]", text) else " "
    words = re.split(separator or "(?<=[a-z])(?=[A-Z])", text)
    letters = [index for index, character in enumerate(text) if character.isalpha()]
    if alteration == "typo" and len(letters) >= 4:
        for _ in range(2 if len(letters) > 12 and rng.random() < 0.3 else 1):
            index, letter = rng.choice(letters[:-1]), rng.choice(string.ascii_lowercase)
            current, following = text[index : index + 1], text[index + 1 : index + 2]
            edit = rng.choice([following, letter + following, following + current, current * 2 + following])
            text = text[:index] + edit + text[index + 2 :]
    elif alteration == "case":
        text = rng.choice(
            [
                re.sub(r"\W", "", text),
                text.upper(),
                text.lower(),
                text.title(),
                "-".join(words).lower(),
                " ".join(words).title(),
            ]
        )
    elif alteration == "accent":
        plain = "".join(
            character for character in unicodedata.normalize("NFD", text) if not unicodedata.combining(character)
        )
        indices = [index for index in letters if text[index] in _ACCENTS]
        if plain == text and indices:
            index = rng.choice(indices)
            plain = text[:index] + rng.choice(_ACCENTS[text[index]]) + text[index + 1 :]
        text = plain
    elif alteration == "abbreviation" and (
        long_words := [i for i, word in enumerate(words) if word.isalpha() and len(word) > 4]
    ):
        index, form = rng.choice(long_words), rng.random()
        if len(words) > 1 and form < 0.25:
            return "".join(word[:1].upper() for word in words if word not in ("of", "and", "the"))
        if form > 0.9:  # a code
            return "".join(text[index] for index in [letters[0], *sorted(rng.sample(letters[1:], 2))]).upper()
        word = words[index]
        forms = [
            word[:3] + ".",
            word[:4],
            word[0] + re.sub("[aeiou]", "", word[1:]),
            *[word[0] + "."] * (len(words) > 1),
        ]
        text = separator.join([*words[:index], rng.choice(forms), *words[index + 1 :]])
    elif alteration == "word order" and len(words) > 1:
        cut = rng.choice([1, len(words) - 1])
        text = separator.join(words[cut:]) + rng.choice([", ", separator]) + separator.join(words[:cut])
    elif alteration == "suffix":
        extra = (
            rng.choice(_SUFFIXES) if rng.random() < 0.6 else rng.choice(["{}", "({})"]).format(rng.choice(vocabulary))
        )
        text = f"The{separator}{text}" if rng.random() < 0.1 else text + (separator or "_") + extra
    elif alteration == "combination":  # as in a translation or an official name
        for part in rng.choices(("typo", "typo", "ending", "ending", "title", *ALTERATIONS[:-1]), k=rng.randint(1, 3)):
            text = alter_text(text, part, rng, vocabulary)
    elif alteration == "ending" and len(text) > 5:
        text = text[: -rng.randint(1, 3)] + "".join(rng.choices("aeinorst", k=rng.randint(0, 3)))
    elif alteration == "title":
        text = (separator or " ").join(
            [*rng.choices(vocabulary, k=rng.randint(1, 2)), *["of"] * rng.randint(0, 1), text]
        )
    elif alteration == "alias":
        syllables = ["".join(map(rng.choice, ("bdfgklmnprstvz", "aeiou"))) for _ in range(rng.randint(2, 4))]
        alias = rng.sample(vocabulary, min(rng.randint(2, 3), len(vocabulary))) if rng.random() < 0.5 else []
        alias = [word for word in alias if word.lower() not in text.lower()]
        text = (separator or " ").join(alias) if len(alias) > 1 else "".join(syllables).title()
    return text


def inject_duplicates(
    facts, labels, count, seed, *, alterations=ALTERATIONS, min_degree=4, aliases=None, overlap=0.0, is_varied=False
):
    """Return facts, labels, and the alteration of each pair of duplicates.

    Each fact of a chosen entity goes to one of its two records at random, and with probability `overlap` to both.
    `aliases` gives the altered names. `is_varied`, for training, also varies the split and the number of records.
    """
    rng, labels, positions = random.Random(seed), dict(labels), defaultdict(list)
    for position, (head, _, tail) in enumerate(facts):
        for name in dict.fromkeys((head, tail)):
            positions[name].append(position)
    names = set(positions)
    eligible = [name for name in positions if len(positions[name]) >= min_degree and (not aliases or aliases.get(name))]
    vocabulary = sorted(
        {word for name in names for word in re.findall(r"[^\W\d_]{3,}", labels.get(name) or _split_name(name)[1])}
    )
    vocabulary = vocabulary or ["entity"]
    is_opaque = 2 * sum(name in labels and bool(re.search(r"\d", name)) for name in names) > len(names)
    heads, tails, pairs = [[fact[0]] for fact in facts], [[fact[2]] for fact in facts], {}
    for name in rng.sample(eligible, min(count, len(eligible))):
        records = [name]
        for _ in range(2 if is_varied and len(positions[name]) > 5 and rng.random() < 0.07 else 1):
            if aliases and (unused := [alias for alias in aliases[name] if alias not in names]):
                record, alteration = rng.choice(unused), "real alias"
            else:
                record, alteration = _create_record(name, labels, names, is_opaque, alterations, rng, vocabulary)
            names.add(record)
            pairs |= {frozenset((other, record)): alteration for other in records}
            records.append(record)
        shared_rate = rng.choice([0, 0, 0, 0, rng.random(), rng.random(), 1]) if is_varied else overlap
        groups = _group_facts(name, positions[name], facts, rng.choice("ffffnr") if is_varied else "f", len(records))
        rng.shuffle(groups)
        share = rng.choice([0.5, 0.5, rng.uniform(0.1, 0.9)]) if is_varied else 0.5
        shares_categories = is_varied and rng.random() < 0.3  # Each source records the type, for example.
        is_subset = is_varied and rng.random() < 0.3  # A shared fact is then the only kind that a new record has.
        for rank, group in enumerate(groups):
            owner = rank if rank < len(records) else rng.randrange(1, len(records)) if rng.random() < share else 0
            head, _, tail = facts[group[0]]
            is_category = head == name and len(positions[tail]) >= max(20, len(names) / 50)
            is_shared = rng.random() < shared_rate or (shares_categories and is_category and len(group) == 1)
            owners = records if is_shared else [name, records[owner]] if is_subset and shared_rate else [records[owner]]
            for position in group:
                for ends in (heads, tails):
                    ends[position] = owners if ends[position] == [name] else ends[position]
    altered = [
        (head, fact[1], tail)
        for fact, *ends in zip(facts, heads, tails, strict=True)
        for head in ends[0]
        for tail in ends[1]
    ]
    return list(dict.fromkeys(altered)), labels, pairs


def _split_name(name):
    namespace = match[0] if (match := _NAMESPACE.match(name)) else ""
    return namespace, unquote(name[len(namespace) :])


def _create_record(name, labels, names, is_opaque, alterations, rng, vocabulary):
    """Return a new name and its alteration, and add its label to `labels`. An opaque id is replaced at random."""
    namespace, local_name = _split_name(name)
    text = labels.get(name, local_name)
    while True:
        alteration = rng.choice(alterations)
        altered = text if alteration == "same label" else alter_text(text, alteration, rng, vocabulary)
        if name in labels and is_opaque:
            record = namespace + "".join(rng.choices(string.digits, k=max(len(local_name), 5)))
        elif alteration == "same label":
            record = f"{namespace}{rng.randrange(10**6)}"
        else:
            record = namespace + (altered.replace(" ", "_").replace("/", "_") if "://" in namespace else altered)
        if record not in names and altered.strip() and (altered != text or alteration == "same label"):
            if name in labels or alteration == "same label":
                labels[record] = altered
            return record, alteration


def _group_facts(name, positions, facts, unit, record_count):
    """Return the groups of facts that go to one record: single facts ("f"), or those of a neighbour or a relation."""
    groups = defaultdict(list)
    for position in positions:
        head, relation, tail = facts[position]
        groups[{"f": position, "n": tail if head == name else head, "r": relation}[unit]].append(position)
    return list(groups.values()) if len(groups) >= record_count else [[position] for position in positions]
