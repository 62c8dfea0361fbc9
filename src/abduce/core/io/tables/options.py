"""The options that decide what is ambiguous in a table's layout."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from abduce.core.options import CommentOptions, define_options

HeaderTest = Callable[[Sequence[str]], bool]
"""Tells whether a row, given as `normalize_header` of each filled cell, has the column names of a reader."""


@define_options
class ReadOptions(CommentOptions):
    option_prefix: str | None = "--"  # how the command line spells these options; None if it has none for this file

    def format_remedy(self, option: str, alternative: str) -> str:
        """Return a remedy that names `option`, such as `sheet NAME`, if the caller has it, and `alternative`."""
        return f"Pass {self.option_prefix}{option}, or {alternative}." if self.option_prefix else f"{alternative}."


def normalize_header(name: str) -> str:
    """Return a column's name reduced to lower-case letters and digits: `~From` and ` from ` both give `from`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
