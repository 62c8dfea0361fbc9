"""Metamath's set.mm (Debian's metamath-databases, CC0) as a library with dependencies, for training rankers.

The propositional connectives and equality at the top of a statement become those of TPTP, and everything below them a
term. Distinct-variable conditions are dropped, so the formulas serve for ranking and must not be used for proving.
"""

import re
from functools import cache
from pathlib import Path

from abduce.premises import parse_problem

DATABASE = Path("/usr/share/metamath/databases/set.mm")
CONNECTIVES = {"wn": "~ ({})", "wi": "({} => {})", "wb": "({} <=> {})", "wa": "({} & {})", "wo": "({} | {})"}
CONNECTIVES |= {"w3a": "({} & {} & {})", "w3o": "({} | {} | {})"}


class Grammar:
    """The syntax axioms, as one trie for each type code. An edge is a constant or the type code of a variable."""

    def __init__(self):
        self.variable_types, self.tries = {}, {"wff": {}, "class": {}}

    def add_axiom(self, label, type_code, symbols):
        node = self.tries[type_code]
        for symbol in symbols:
            node = node.setdefault((self.variable_types[symbol],) if symbol in self.variable_types else symbol, {})
        node[None] = label

    def parse_formula(self, symbols):
        """Return the syntax tree of a wff as nested tuples of a label and its arguments."""

        @cache
        def parse_type(type_code, start):
            if start < len(symbols) and self.variable_types.get(symbols[start]) == type_code:
                return [(symbols[start], start + 1)]
            return list(follow_trie(self.tries.get(type_code, {}), start, ()))

        def follow_trie(node, start, arguments):
            if None in node:
                yield (node[None], *arguments), start
            if start < len(symbols) and symbols[start] in node:
                yield from follow_trie(node[symbols[start]], start + 1, arguments)
            for type_code in ("wff", "class", "setvar"):
                for tree, end in parse_type(type_code, start) if (type_code,) in node else ():
                    yield from follow_trie(node[type_code,], end, (*arguments, tree))

        return next(tree for tree, end in parse_type("wff", 0) if end == len(symbols))


def encode_word(prefix, word):
    return prefix + re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}", word)


def format_term(tree):
    if isinstance(tree, str):
        return encode_word("V", tree)
    label, *arguments = tree
    if label == "cv":  # the class of a set variable
        return format_term(arguments[0])
    return encode_word("c_", label) + (f"({','.join(map(format_term, arguments))})" if arguments else "")


def format_formula(tree):
    if isinstance(tree, str):
        return f"holds({format_term(tree)})"
    label, *arguments = tree
    if label in CONNECTIVES:
        return CONNECTIVES[label].format(*map(format_formula, arguments))
    return "({} = {})".format(*map(format_term, arguments)) if label == "wceq" else f"is_{format_term(tree)}"


def read_metamath(assertion_count):
    """Return the library of the first `assertion_count` assertions, and the premises that each proof cites.

    Assertions of pure propositional or equational logic are left out, since a prover needs none of them.
    """
    text = re.sub(r"\$\(.*?\$\)", " ", DATABASE.read_text(), flags=re.DOTALL)
    grammar, scopes, lines, proofs = Grammar(), [[]], {}, {}
    for match in re.finditer(r"\$([{}])|(\S+)\s+\$([feap])\s(.*?)\$\.", text, re.DOTALL):
        brace, label, keyword, body = match.groups()
        if brace:
            scopes = [*scopes, []] if brace == "{" else scopes[:-1]
            continue
        statement, _, proof = body.partition("$=")
        type_code, *symbols = statement.split()
        if keyword == "f":
            grammar.variable_types[symbols[0]] = type_code
        elif type_code != "|-":
            if keyword == "a":
                grammar.add_axiom(label, type_code, symbols)
        elif keyword == "e":
            scopes[-1].append(format_formula(grammar.parse_formula(symbols)))
        else:
            hypotheses = " & ".join(["$true", *(formula for scope in scopes for formula in scope)])
            formula = f"({hypotheses}) => {format_formula(grammar.parse_formula(symbols))}"
            formula = formula.replace("$true & ", "").removeprefix("($true) => ")
            if re.search(r"\b(is_)?c_", formula):
                variables = ",".join(dict.fromkeys(re.findall(r"\bV\w+", formula)))
                name, prefix = encode_word("t_", label), f"![{variables}]: " if variables else ""
                cited = (encode_word("t_", word) for word in proof.partition(")")[0].split())
                proofs[name] = [premise for premise in cited if premise in lines]
                lines[name] = f"fof({name}, axiom, {prefix}({formula}))."
                if len(lines) == assertion_count:
                    break
    return parse_problem("\n".join(lines.values()), name="set.mm"), {n: cited for n, cited in proofs.items() if cited}
