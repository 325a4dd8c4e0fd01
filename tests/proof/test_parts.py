"""Edits that matter to a test although they touch no function that it ran, and some that do not."""

import pytest

from tests.proof import toy
from tests.proof.checkout import Checkout

SOURCE = """\
from other import IMPORTED, RENAMED as NEW
DEFAULT = 1
BY_TEXT = 2
IN_TEMPLATE = 3
IN_TABLE = 4
TABLE = dict(a=IN_TABLE, b=lambda: "in a lambda")

def ran(value=DEFAULT):
    def inner():
        return "nested"
    return sum(getattr(value, "BY_TEXT")), lazy()

def lazy():
    yield "never asked"

class Check:
    kind = "attribute"
    def run(self):
        return "method"
    def other(self):
        return "other method"
"""
FILES = {"m.py": SOURCE, "other.py": "IMPORTED = 5\nRENAMED = 6\n", "page.html": "{{ m.IN_TEMPLATE }}"}


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("DEFAULT = 1", "DEFAULT = 0", True),
        ("BY_TEXT = 2", "BY_TEXT = 0", True),
        ("IN_TEMPLATE = 3", "IN_TEMPLATE = 0", True),
        ("IN_TABLE = 4", "IN_TABLE = 0", True),
        ("RENAMED = 6", "RENAMED = 0", True),
        ("IMPORTED = 5", "", True),
        ("IMPORTED = 5", "IMPORTED = 0", False),
        ("in a lambda", "", True),
        ('"nested"', "0", True),
        ('yield "never asked"', "return 0", True),
        ('"attribute"', "0", True),
        ('"method"', "0", True),
        ('"other method"', "0", False),
        ("def other(self)", "def __bool__(self)", True),
        ("class Check", "def sum(values): pass\nclass Check", True),
        ("class Check", "def before_step(context): pass\nclass Check", True),
        ("class Check", "def new(value=print()): pass\nclass Check", True),
        ("class Check", "@print\ndef new(): pass\nclass Check", True),
        ("class Check", "def new(): pass\nclass Check", False),
    ],
)
def test_an_edit(tmp_path, old, new, matters):
    before = Checkout(toy.write(tmp_path, FILES))
    modules = {"m.py", "other.py"}
    uses = before.uses({"m.py::ran", "m.py::Check.run"}, modules, {"page.html"})
    digests = {path: before.code(path, uses) for path in modules}
    assert any(old in text for text in FILES.values())
    after = Checkout(toy.write(tmp_path, {name: text.replace(old, new) for name, text in FILES.items()}))
    assert ({path: after.code(path, uses) for path in modules} != digests) == matters
