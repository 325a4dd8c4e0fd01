"""API objects that a bundle holds as YAML or JSON."""

from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from support.bundles.tree import Tree
from support.errors import BadInput
from support.kube.kinds import NODE, Object
from support.settings import Name

Model = TypeVar("Model", bound=BaseModel)
MOST_LEVELS = 100  # libyaml's composer overflows the stack at some thousands.


class _Metadata(BaseModel):
    name: Name
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class _Info(BaseModel):
    kubeletVersion: str = ""
    containerRuntimeVersion: str = ""
    kernelVersion: str = ""
    osImage: str = ""
    architecture: str = ""
    operatingSystem: str = "linux"
    machineID: str = ""
    systemUUID: str = ""
    bootID: str = ""


class _Address(BaseModel):
    address: str


class _Status(BaseModel):
    capacity: dict[str, str] = {}
    allocatable: dict[str, str] = {}
    addresses: list[_Address] = []
    nodeInfo: _Info = _Info()


class _Spec(BaseModel):
    providerID: str = ""


class Node(BaseModel):
    """The fields of a Node that describe the machine. Its conditions and taints do not keep it from being judged."""

    metadata: _Metadata
    spec: _Spec = _Spec()
    status: _Status = _Status()

    def as_object(self) -> Object:
        return {"apiVersion": NODE.api_version, "kind": NODE.name, **self.model_dump()}


class NodeList(BaseModel):
    """What `kubectl get nodes -o json` prints."""

    items: list[Node]


def load(tree: Tree, path: str, model: type[Model]) -> Model:
    """Return a file's object. Raises BadInput, and never quotes the file, which may hold secrets."""
    if (content := tree.content(path)) is None:
        raise BadInput(f"{tree.title} lacks {path}")
    try:
        is_json = content.lstrip().startswith(b"{")
        return model.model_validate_json(content) if is_json else model.model_validate(_yaml(tree.text(path) or ""))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
    except yaml.YAMLError:
        cause = "it is not YAML as kubectl writes it"
    raise BadInput(f"{tree.title}/{path} is cut short or damaged: {cause}")


def _yaml(text: str) -> Any:
    loader, depth = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MOST_LEVELS or isinstance(event, yaml.AliasEvent):
            raise yaml.YAMLError
    return yaml.load(text, loader)
