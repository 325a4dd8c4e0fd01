"""Writes a discovery as a feature and as the draft of an upstream report."""

import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from nodespec.explorer.discovery import Discovery, Exploration
from support.errors import BadInput


def prepare(folder: Path) -> None:
    """Create the folders, and change no file. Raises BadInput if they cannot be written."""
    for place in (folder, folder / "found"):
        try:
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
        except OSError as error:
            raise BadInput(f"cannot write to {place}: {error.strerror}") from None


def has_results(exploration: Exploration) -> bool:
    return bool(exploration.operations or exploration.found or exploration.unconfirmed)


def save(exploration: Exploration, folder: Path) -> None:
    """Write the findings and explore.json. An exploration that has done nothing leaves the last one's files alone."""
    if not has_results(exploration):
        return
    for each in exploration.found:
        _replace(folder / "found" / f"{each.name}.feature", feature_of(each, exploration.seed))
        _replace(folder / "found" / f"{each.name}.md", draft_of(each))
    _replace(folder / "explore.json", exploration.model_dump_json(indent=2) + "\n")


def _replace(file: Path, text: str) -> None:
    """Write by renaming, so that Ctrl-C or a full disk leaves the file whole."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        draft.write_text(text, encoding="utf-8")
        draft.replace(file)


def feature_of(found: Discovery, seed: int) -> str:
    remarks = [
        f"Found by `nodespec explore --seed {seed}`, after {found.operations} operations.",
        f"To see it again: {_command(found)}",
        *(f"Known fault: {each}" for each in found.known),
    ]
    comments = "".join(f"# {line}\n" for line in remarks)
    return f"{comments}Feature: Found by the explorer\n\n  Scenario: {found.title}\n{indent(_steps(found), '    ')}\n"


def draft_of(found: Discovery) -> str:
    known = "".join(f"This is a known fault: {each}\n\n" for each in found.known)
    facts = "".join(f"- {name}: {it}\n" for name, it in (found.versions | found.hardware | found.kubelet).items())
    return (
        f"# {found.title}\n\n"
        f"{known or 'This is a draft. Search the issues of kubernetes/kubernetes before you file it.' + chr(10) * 2}"
        f"### What happened, and what did you expect?\n\n{indent(found.message, '    ')}\n\n"
        "### How can we reproduce it?\n\n"
        "Each pod is bound to the node by `nodeName`. Its containers only sleep, and an init container exits at once. "
        "In a guaranteed pod each request equals its limit. Memory is 100Mi unless the table gives it.\n\n"
        f"{indent(_steps(found), '    ')}\n\n"
        f"With nodespec: `{_command(found)}`\n\n"
        f"### The node\n\n{facts}"
    )


def _command(found: Discovery) -> str:
    lab = ["--lab", *found.lab] if found.lab is not None else []
    return shlex.join(["nodespec", "run", *lab, f"{found.name}.feature"])


def _steps(found: Discovery) -> str:
    return "\n".join(_with_and(found.steps))


def _with_and(lines: list[str]) -> Iterator[str]:
    before = ""
    for line in lines:
        keyword, _, text = line.partition(" ")
        yield f"{'And' if keyword == before else keyword} {text}"
        before = keyword
