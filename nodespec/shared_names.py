"""Lets a user's steps import their own `support` and `lab`, though the suite has packages of those names."""

import ast
import pkgutil
import symtable
import sys
from collections.abc import Iterator
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

import lab
import support
from nodespec import ROOT
from support.errors import BadInput


def share_names_with(steps: Path) -> None:
    """Add the user's modules to the suite's packages. Raises BadInput if the steps import a name that both have."""
    places = [each.resolve() for each in (steps, steps.parent, Path.cwd(), *map(Path, sys.path))]
    places = [each for each in places if not (each / "support" / "vocabulary.py").is_file()]  # A copy of the suite.
    for package in (support, lab):
        found = (each / f"{package.__name__}{suffix}" for each in places for suffix in ("", ".py"))
        if theirs := next((each for each in found if each.is_file() or any(each.glob("*.py"))), None):
            _join(package, theirs, steps)


def _join(package: ModuleType, theirs: Path, steps: Path) -> None:
    ours = _modules_in(ROOT / package.__name__)
    main = theirs / "__init__.py" if theirs.is_dir() else theirs
    source = main.read_bytes() if main.is_file() else b""
    defined = set(symtable.symtable(decode_source(source), str(main), "exec").get_identifiers())
    both = {f"{package.__name__}.{each}" for each in ours & (_modules_in(theirs) | defined)}
    if both and (imported := both.intersection(_imports_in(steps))):
        raise BadInput(f"both {theirs} and nodespec have {min(imported)}: rename yours")
    if theirs.is_dir():
        package.__path__.append(str(theirs))
    names: dict[str, Any] = {}

    def look_up(name: str) -> Any:
        """Their module runs only once a name of it is asked for, since it may be a script that no step uses."""
        if not (names or name in ours or (name.startswith("_") and name != "__all__")):
            names.update(__name__=package.__name__, __package__=package.__name__, __file__=str(main))
            exec(compile(source, main, "exec"), names)
            names.setdefault("__all__", [each for each in names if not each.startswith("_")])
        if name in ours or name not in names:
            raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")
        return names[name]

    vars(package)["__getattr__"] = look_up


def _modules_in(folder: Path) -> set[str]:
    return {each.name for each in pkgutil.iter_modules([str(folder)])}


def _imports_in(steps: Path) -> Iterator[str]:
    """Yield the first two parts of each name that the step files import."""
    for node in (node for file in steps.glob("*.py") for node in ast.walk(ast.parse(file.read_bytes(), file))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (".".join(f"{prefix}{each.name}".split(".")[:2]) for each in node.names)
