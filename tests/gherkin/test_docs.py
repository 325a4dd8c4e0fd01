"""What the docs name is there."""

import re
from importlib import import_module

from nodespec import ROOT


def test_every_public_name_imports():
    rows = re.findall(r"^\| `([\w.]+)` \|(.*?)\|", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    assert len(rows) > 10
    for module, names in rows:
        assert [name for name in re.findall(r"`(\w+)`", names) if not hasattr(import_module(module), name)] == []


def test_every_link_to_a_file_leads_to_one():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"]\((?!https:)([^)#]+)[)#]", page.read_text())]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
