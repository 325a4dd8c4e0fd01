"""The types that kubectl and the kubelet give to YAML's plain scalars. They differ from PyYAML's."""

import math
import re

_WORDS = {
    spelling: value
    for words, value in (("y yes on true", True), ("n no off false", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[-+]?(0x[\da-f]{1,16}|0o[0-7]{1,22}|0b[01]{1,64}|0|[1-9]\d{0,19})", re.ASCII | re.IGNORECASE)
_OCTAL = re.compile(r"[-+]?0[0-7]{1,22}")
_DECIMAL = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?", re.ASCII)


def go_scalar(text: str) -> str | int | float | bool | None:
    """Return the value that a scalar without quotes has once it is JSON, where 2.0 is 2."""
    if text in _WORDS:
        return _WORDS[text]
    digits = text if text.startswith("_") else text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _DECIMAL.fullmatch(digits) and math.isfinite(number := float(digits)):
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text
