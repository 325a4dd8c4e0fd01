"""Writes what the chart's schema says of settings and waivers, so that Helm refuses what a run would.

Run it as `python -m nodespec.in_cluster.chart_schema`.
"""

import json
from typing import Any

from pydantic import BaseModel

from nodespec import ROOT
from support.catalog import Settings
from support.engine.waivers import WaiverEntry

Schema = dict[str, Any]
CHART_FILE = ROOT / "deploy/chart/values.schema.json"
GENERATED = '  "definitions": '  # From here to the end of the file.
# A run reads each scalar as text, and takes a list or a mapping in one line too. These are the forms of each type.
FORMS: dict[str, Schema] = {
    "string": {"type": ["string", "number", "boolean"]},
    "boolean": {"type": ["boolean", "string", "integer"], "pattern": "(?i)^(y|yes|t|true|on|1|n|no|f|false|off|0)$"},
    "integer": {"type": ["integer", "string"], "pattern": r"^-?\d+$"},
    "number": {"type": ["number", "string"], "pattern": r"^[-+.\deE]+$"},
    "array": {"type": ["array", "string"]},
    "object": {"type": ["object", "string"], "additionalProperties": False},
}
FORMS["boolean"] |= {"minimum": 0, "maximum": 1}
LIMITS = ("pattern", "enum", "minimum", "exclusiveMinimum", "maximum", "minLength", "minItems", "required")


def render() -> str:
    """Return the schema's text: its written part as it is, and then one line for each setting and field."""
    parts = {"settings": _lines(Settings, blanks=True), "waiver": _lines(WaiverEntry, blanks=False)}
    body = "".join(f',\n    "{name}": {text}' for name, text in parts.items()).removeprefix(",")
    return f"{CHART_FILE.read_text().partition(GENERATED)[0]}{GENERATED}{{{body}\n  }}\n}}\n"


def _lines(model: type[BaseModel], blanks: bool) -> str:
    source = model.model_json_schema()
    schema: Schema = {"$comment": "`make docs` generates this"} | _as_read(source, source.get("$defs", {}), blanks)
    fields = ",\n".join(f'      "{name}": {json.dumps(each)}' for name, each in schema.pop("properties").items())
    return f'{json.dumps(schema | {"type": "object"})[:-1]}, "properties": {{\n{fields}\n    }}}}'


def _as_read(schema: Schema, definitions: Schema, blanks: bool) -> Schema:
    """Return pydantic's schema, widened to what a run reads from YAML. With `blanks`, any value may be null."""
    schema = schema.get("anyOf", [schema])[0]  # The second is None.
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    read = FORMS[schema["type"]] | {name: schema[name] for name in LIMITS if name in schema}
    read["type"] = read["type"] + ["null"] * blanks
    if schema.get("format") == "date":
        read |= {"type": "string", "format": "date"}
    if "items" in schema:
        read["items"] = _as_read(schema["items"], definitions, blanks)
    for group in {"properties", "patternProperties"} & schema.keys():
        read[group] = {name: _as_read(each, definitions, blanks) for name, each in schema[group].items()}
    return read


if __name__ == "__main__":
    CHART_FILE.write_text(render())
