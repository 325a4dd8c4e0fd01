"""Takes secrets out of what is read from a node or a cluster, so that no message, report or feature can repeat them.

A value counts as secret by its name, such as `rootpw`, or by its form, such as a URL with a login. So does each value
of a container's `env` and of a Secret.
"""

import base64
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

REDACTED = "(redacted)"
# A shorter value is not looked for in other text, where it would also match by chance.
SHORTEST_SECRET, SHORTEST_VALUE = 4, 8

_ANYWHERE = "token|secret|passw|passphrase|credential|authorization|setenv|environment|user.?data"
_AS_A_WORD = "pw|pwd|psk|key|auth|header"
_SECRET_NAME = re.compile(rf"(?i){_ANYWHERE}|({_AS_A_WORD}|(?<!by)pass)($|[._-])")
SECRET_WORDS = f"{_ANYWHERE}|({_AS_A_WORD}|pass)[=._-]"  # The same for awk, to look for in `name=value`.
_POLICIES = ("configMapAndSecretChangeDetectionStrategy", "imagePullCredentialsVerificationPolicy")  # A kubelet's.
_SWITCH = re.compile(r"(?i)|[01]|on|off|yes|no|true|false")
_SECRET_FORM = re.compile(
    r"(?i:(https?|ftps?|tftp)://)"  # Even its path may be what grants access.
    r"|://\S*[@?]|iscsi:.*@|:[^:@]*@([A-Za-z\[]|\d+\.\d+\.)"
    r"|^(?!/)(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w+/-]{40,}=*$"  # Base64.
)
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{1,100})"
_VALUE = re.compile(r"""["](\\.|[^"\\\n])*"|'[^'\n]*'|\[[^\]\n]*\]|[^\s"']+""")
# How a name is joined to its value in other text, and how far that value goes.
_PAIRS = [
    (re.compile(rf"{_NAME}="), _VALUE),
    (re.compile(rf"(?=--){_NAME} +(?!-)"), _VALUE),
    (re.compile(rf'"{_NAME}": *'), _VALUE),
    (re.compile(rf"(?m)^[ \t]*{_NAME}(: | = )"), re.compile(".*")),
]
_IN_TEXT = [
    re.compile(r"(?<=://)[^\s/\"']+(?=@)|(?<=iscsi:)\S+(?=@)|(?<=Bearer )[\w.~+/=-]{8,}"),
    re.compile(r"(?P<kept>://[^\s?\"']*\?)[^\s\"']+"),
    # A kubelet logs the whole spec of a container that does not start, whoever owns it.
    re.compile(r"(?P<kept>EnvVar\{Name:[^,]*,Value:).+?(?=,ValueFrom:)"),
]
_STATE_MESSAGES = [
    re.compile(rb'("%b": ?\{(?:"\w+": ?(?:-?\d+|"\w*"), ?)*"message": ?)("(?:\\.|[^"\\])*")' % state)
    for state in (b"terminated", b"waiting")
]
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_IDENTIFIERS = ("apiVersion", "kind", "name", "namespace", "image")


class Redacted(str):
    """Text without its secret. A comparison or a search answers for the text that it stands for."""

    _original: str
    value: "Redacted"  # Its secret part: that of a word such as `name=value`, or else all of it.

    @classmethod
    def of(cls, original: str, name: str = "", value: str = "") -> Self:
        """Redact the text. If it is `name=value`, give those two as well, and the name is kept."""
        redacted = cls(f"{name}={REDACTED}" if name else REDACTED)
        redacted._original = _plain(original)
        redacted.value = cls.of(value) if name else redacted
        return redacted

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and _plain(other) == self._original

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._original)

    def __contains__(self, part: object) -> bool:
        return isinstance(part, str) and _plain(part) in self._original

    def startswith(self, *arguments: Any) -> bool:
        return self._original.startswith(*arguments)

    def endswith(self, *arguments: Any) -> bool:
        return self._original.endswith(*arguments)


def _plain(text: str) -> str:
    return text._original if isinstance(text, Redacted) else text


def is_lost(value: object) -> bool:
    """Return whether the value was redacted before it was stored, so that nothing can be compared with it."""
    return isinstance(value, str) and bool(re.fullmatch(r"\(redacted( \d+)?\)", _plain(value)))


def is_secret(name: str, value: str) -> bool:
    """Return whether the value of an argument or a flag counts as secret."""
    inner = re.findall(rf"{_NAME}=([^,;&]*)", value)
    return any(_is_named_secret(*pair) for pair in [(name, value), *inner]) or bool(_SECRET_FORM.search(value))


def _is_named_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and name not in _POLICIES and not _SWITCH.fullmatch(value.strip("\"',"))


def command_line(words: Sequence[str]) -> list[str]:
    """Return the words of the kernel's or a process's command line, with each secret redacted."""
    found: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        name, equals, value = word.replace('"', "").partition("=")
        follows_flag = re.fullmatch(r"--?[\w.-]+", before) and not word.startswith("-")
        if (follows_flag and is_secret(before, word)) or is_secret("", name):
            found.append(Redacted.of(word))
        elif equals and is_secret(name, value):
            found.append(Redacted.of(word, name, value))
        else:
            found.append(word)
    return found


def kubelet_config(value: Any, secret: bool = False) -> Any:
    """Return a kubelet's configuration, or a part of it, with its URLs and its HTTP headers redacted."""
    if isinstance(value, dict):
        return {key: kubelet_config(each, secret or key == "staticPodURLHeader") for key, each in value.items()}
    if isinstance(value, list):
        return [kubelet_config(each, secret) for each in value]
    return Redacted.of(value) if isinstance(value, str) and (secret or _SECRET_FORM.search(value)) else value


def free_text(text: str, known: Collection[str] = ()) -> str:
    """Return a log or a message without these known values, and without anything else that looks like a secret."""
    for value in sorted(known, key=len, reverse=True):
        text = text.replace(value, REDACTED)
    for pattern in _IN_TEXT:
        text = pattern.sub(lambda found: found.groupdict().get("kept", "") + REDACTED, text)
    parts, end = [], 0
    for start, stop in sorted(_named_secrets(text)):
        parts += [text[end:start], REDACTED] if start >= end else []
        end = max(end, stop)
    return "".join([*parts, text[end:]])


def _named_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each value in the text that has a secret name."""
    for names, values in _PAIRS:
        for found in (each for each in names.finditer(text) if _SECRET_NAME.search(each["name"])):
            if (value := values.match(text, found.end())) and _is_named_secret(found["name"], value[0]):
                yield value.span()


def container_states(answer: bytes, known: Collection[str]) -> bytes:
    """Return the API server's JSON with the messages of containers' states redacted. They may be lines of a log."""

    def redacted(found: re.Match[bytes]) -> bytes:
        return found[1] + json.dumps(free_text(json.loads(found[2].decode(errors="replace")), known)).encode()

    for pattern in _STATE_MESSAGES:
        answer = pattern.sub(redacted, answer)
    return answer


def secrets_in(obj: dict[str, Any]) -> set[str]:
    """Return the values of an object's `env`, or of a Secret, that other text is unlikely to have by chance."""
    values = [(each["value"], bool(_SECRET_NAME.search(str(each.get("name"))))) for each in _variables(obj)]
    if obj.get("kind") == "Secret":
        values += [(each, True) for key in ("data", "stringData") for each in (obj.get(key) or {}).values()]
        for encoded in (obj.get("data") or {}).values():
            with suppress(ValueError, TypeError):
                values.append((base64.b64decode(encoded).decode(), True))
    return {form for value, secret in values if isinstance(value, str) for form in _forms(value.strip(), secret)}


def _forms(value: str, secret: bool) -> list[str]:
    """Return the forms in which a value may be repeated: as it is, within JSON, or line by line."""
    is_distinct = (
        len(value) >= SHORTEST_SECRET if secret else len(value) >= SHORTEST_VALUE and value.strip("0123456789,.-")
    )
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= SHORTEST_VALUE]
    return [value, json.dumps(value)[1:-1], *lines] if is_distinct and not _SWITCH.fullmatch(value) else []


def _variables(value: Any, under: str = "") -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if under == "env" and "value" in value:
            yield value
        for key, each in value.items():
            yield from _variables(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from _variables(each, under)


def api_object(obj: dict[str, Any], known: Collection[str] = ()) -> dict[str, Any]:
    """Return a copy of an object to show: without the values of its `env`, or these known ones, wherever they stand."""
    hidden = {*known, *secrets_in(obj)}
    variables = [(str(each.get("name")), str(each["value"])) for each in _variables(obj)]

    def copy(value: Any, key: str, under: str) -> Any:
        if isinstance(value, dict):
            return {name: copy(each, name, key) for name, each in value.items()}
        if isinstance(value, list):
            is_command = key in ("command", "args") and all(isinstance(each, str) for each in value)
            return [copy(each, key, under) for each in (map(str, command_line(value)) if is_command else value)]
        if not isinstance(value, str) or key in _IDENTIFIERS:
            return value
        if (key == "value" and under in ("env", "httpHeaders")) or key == _LAST_APPLIED or under == "binaryData":
            return REDACTED
        if under in ("annotations", "data") and _is_named_secret(key, value):
            return REDACTED
        if under == "annotations" and any(name in value and text in value for name, text in variables):
            return REDACTED
        return free_text(value, hidden)

    shown: dict[str, Any] = copy(obj, "", "")
    return shown
