"""A client for the kubelet's pod-resources API. The node's own curl speaks gRPC to its socket."""

import base64
import struct
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from pure_protobuf.annotations import Field, uint
from pure_protobuf.message import BaseMessage

from support.engine.needs import Candidate, Need
from support.errors import NotRun, SuiteError
from support.node.inspector import ON_NODE
from support.node.target import TargetNode

FRAME = struct.Struct(">?I")  # What gRPC puts before a message: whether it is compressed, and its length.
# Only curl is the node's: one that has curl need have no shell.
CALL = f"""
    printf %s "$3" | base64 -d | {" ".join(ON_NODE)} \
        curl --silent --show-error --max-time 30 --http2-prior-knowledge --unix-socket "$1/pod-resources/kubelet.sock" \
            -H 'content-type: application/grpc' -H 'te: trailers' --data-binary @- \
            --noproxy '*' "http://localhost/v1.PodResourcesLister/$2" | base64
"""
Answer = TypeVar("Answer", bound=BaseMessage)


@dataclass
class NumaNode(BaseMessage):
    id: Annotated[int, Field(1)] = 0


@dataclass
class Where(BaseMessage):
    nodes: Annotated[list[NumaNode], Field(1)] = field(default_factory=list)

    @property
    def numbers(self) -> frozenset[int]:
        return frozenset(each.id for each in self.nodes)


@dataclass
class ListedDevices(BaseMessage):
    resource: Annotated[str, Field(1)] = ""
    ids: Annotated[list[str], Field(2)] = field(default_factory=list)
    where: Annotated[Where, Field(3)] = field(default_factory=Where)


@dataclass
class ListedMemory(BaseMessage):
    resource: Annotated[str, Field(1)] = ""
    size: Annotated[uint, Field(2)] = uint(0)  # noqa: RUF009
    where: Annotated[Where, Field(3)] = field(default_factory=Where)


@dataclass
class ListedContainer(BaseMessage):
    name: Annotated[str, Field(1)] = ""
    devices: Annotated[list[ListedDevices], Field(2)] = field(default_factory=list)
    cpus: Annotated[list[int], Field(3)] = field(default_factory=list)
    memory: Annotated[list[ListedMemory], Field(4)] = field(default_factory=list)


@dataclass
class ListedPod(BaseMessage):
    """A pod in an answer. With only its name and namespace, it is also the question to Get."""

    name: Annotated[str, Field(1)] = ""
    namespace: Annotated[str, Field(2)] = ""
    containers: Annotated[list[ListedContainer], Field(3)] = field(default_factory=list)


@dataclass
class Listing(BaseMessage):
    """The answer to List, and to Get, whose one pod is written the same way."""

    pods: Annotated[list[ListedPod], Field(1)] = field(default_factory=list)


@dataclass
class Allocatable(BaseMessage):
    devices: Annotated[list[ListedDevices], Field(1)] = field(default_factory=list)
    cpus: Annotated[list[int], Field(2)] = field(default_factory=list)
    memory: Annotated[list[ListedMemory], Field(3)] = field(default_factory=list)


class PodResourcesApi(Need):
    """The need for a node from which the API can be asked."""

    def check_node(self, candidate: Candidate) -> None:
        if "HTTP2" not in candidate.target.inspector.shell.run(
            "sh", "-c", '"$@" 2>&1 || true', "sh", *ON_NODE, "curl", "-V"
        ):
            raise NotRun("has no curl with HTTP/2, by which the run asks the pod-resources API")


def ask(target: TargetNode, method: str, answer: type[Answer], question: bytes = b"") -> Answer:
    """Call a method. An error status comes without a message, and gives an empty answer."""
    framed = base64.b64encode(FRAME.pack(False, len(question)) + question).decode()
    told = target.inspector.shell.run("sh", "-c", CALL, "sh", target.inspector.kubelet_root, method, framed)
    if ":" in told:  # Each complaint of a program has one, and base64 has none.
        raise SuiteError(f"cannot ask the pod-resources API of {target.name}: {told}")
    return answer.loads(base64.b64decode(told)[FRAME.size :])
