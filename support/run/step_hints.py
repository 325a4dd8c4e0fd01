"""Suggests the step that was meant, for one that does not exist. It never suggests one of the opposite meaning."""

import re
from collections.abc import Iterable

from support.userfile import suggestion

_NEGATION = re.compile(r"no|not|non|none|never|nothing|nobody|neither|without|cannot|lacks?|\w+n't")
# Each pattern matches the words of one meaning, and its partner those of the opposite.
_OPPOSITES = (
    ("on|enabled", "off|disabled"),
    ("least", "most"),
    ("more|larger|higher", "fewer|less|smaller|lower"),
    ("before", "after"),
    ("admit.*|accept.*|allow.*", "reject.*|refuse.*|den(y|ies|ied)"),
    ("gain.*|add.*|create.*", "los[et].*|remove.*|delete.*"),
    ("rise.*|grow.*", "fall.*|shrink.*"),
    ("start.*|runs?", "stop.*|ends?"),
    ("same", "different|other"),
    ("online", "offline"),
    ("pinned", "unpinned"),
    ("ready", "notready|unready"),
    ("pass.*|succeed.*", "fail.*"),
)


def step_hint(typed: str, phrases: Iterable[str]) -> str:
    """Return `; did you mean X?` for the phrase that is closest to `typed`, or "" if none is close or it is opposed."""
    words = _words(typed)
    candidates = [each for each in phrases if _negates(_words(each)) or not _negates(words)]
    hint = suggestion(typed, candidates)
    return "" if _are_opposed(words, _words(hint)) else hint


def _words(text: str) -> set[str]:
    """Return a step's own words, without its quoted values and its parameters."""
    return set(re.findall(r"[\w']+", re.sub(r'"[^"]*"|\{[^}]*\}', " ", text.casefold())))


def _negates(words: set[str]) -> bool:
    return any(map(_NEGATION.fullmatch, words))


def _are_opposed(typed: set[str], phrase: set[str]) -> bool:
    def says(words: set[str], pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in words)

    pairs = (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES))
    swapped = any(says(typed - phrase, one) and says(phrase - typed, other) for one, other in pairs)
    return swapped or _negates(typed) != _negates(phrase)
