"""A Python file as parts, each of which matters to a test only if the test makes a certain use of it.

A use is `PATH::FUNCTION` for a function that ran, `NAME` for a name in code that ran, or `import NAME`.
"""

import ast
import hashlib
import re
from dataclasses import dataclass

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CONSTANT = re.compile(r"\b_?[A-Z][A-Z0-9_]*\b")
HOOK = re.compile(r"__|pytest_|setup|teardown|before_|after_")  # Python, pytest and behave look these up themselves.


@dataclass(frozen=True)
class Part:
    use: str | None  # None for code that matters to whoever loads the file.
    digest: str
    names: frozenset[str] = frozenset()  # The uses that it makes itself.


def digest(content):
    return hashlib.sha256(content if isinstance(content, bytes) else content.encode()).hexdigest()[:20]


def parts_of(path, source):
    """Return the parts in the file's order. Comments, docstrings and layout are in none of them."""
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return [Part(None, digest(source))]
    for node in ast.walk(module):
        if isinstance(node, (ast.Module, ast.ClassDef, *FUNCTIONS)) and ast.get_docstring(node) is not None:
            del node.body[0]
    return [part for statement in module.body for part in _parts(path, statement)]


def _parts(path, statement):
    if name := _constant(statement):
        return [Part(f"import {name}", digest(name)), _part(name, statement.value)]
    bodies = list(_cut_bodies(path, statement, ""))
    if _is_plain_function(statement):
        signature = digest(ast.dump(statement))
        return [Part(f"import {statement.name}", digest(statement.name)), Part(statement.name, signature), *bodies]
    return [_part(None, statement), *bodies]


def _part(use, node):
    return Part(use, digest(f"{use} {ast.dump(node)}"), frozenset(_names(node)))


def _cut_bodies(path, node, scope):
    """Yield each function as a part, and leave its signature and decorators in the tree."""
    if isinstance(node, FUNCTIONS):
        yield _part(f"{path}::{scope}{node.name}", node)
        # To call a generator runs none of its body.
        is_generator = any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in ast.walk(node))
        node.body = [ast.Expr(ast.Constant(is_generator))]
        return
    for child in ast.iter_child_nodes(node):
        yield from _cut_bodies(path, child, f"{scope}{node.name}." if isinstance(node, ast.ClassDef) else scope)


def _constant(statement):
    """Return NAME for `NAME = literal`."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            if CONSTANT.fullmatch(name) and statement.value and _is_literal(statement.value):
                return name
    return None


def _is_literal(node):
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True


def _is_plain_function(statement):
    """Tell whether to define it does nothing but bind its name."""
    if not isinstance(statement, FUNCTIONS) or statement.decorator_list or HOOK.match(statement.name):
        return False
    return not any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _names(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                yield name
            case ast.alias(name=name, asname=other):
                yield from name.split(".") if other or "." in name else [f"import {name}"]
            case ast.ImportFrom(module=str(module)):
                yield from module.split(".")
            case ast.Constant(value=str(text)):  # For getattr, or code that a test writes to a file.
                yield from [text] if text.isidentifier() else CONSTANT.findall(text)
