"""The lab's addresses. They exist only in its own network namespace."""

from dataclasses import dataclass

BRIDGE = "lab"
GATEWAY = "10.95.0.1"
SERVICES = "10.96.0.0/16"
# The API server listens on the address of its own Service, so pods reach it without kube-proxy.
API_ADDRESS = "10.96.0.1"
API_PORT = 443


@dataclass(frozen=True)
class LabNode:
    """The name and addresses of one lab node, derived from its number."""

    number: int

    @property
    def name(self) -> str:
        return f"worker-{self.number}"

    @property
    def address(self) -> str:
        return f"10.95.0.{10 + self.number}"

    @property
    def pods(self) -> str:
        return f"10.244.{self.number}.0/24"

    @property
    def mac(self) -> str:
        return f"52:54:00:95:00:{self.number:02x}"


def nodes(count: int) -> list[LabNode]:
    return [LabNode(number) for number in range(1, count + 1)]


def namespace_setup(members: list[LabNode]) -> list[str]:
    """Return the `ip -batch` lines that set up the lab's namespace. Each node's tap device has the node's name."""
    lines = [
        "link set lo up",
        f"link add {BRIDGE} address 52:54:00:95:00:00 type bridge",
        f"address add {GATEWAY}/24 dev {BRIDGE}",
        f"address add {API_ADDRESS}/32 dev {BRIDGE}",
        f"link set {BRIDGE} up",
    ]
    for node in members:
        lines += [
            f"tuntap add dev {node.name} mode tap",
            f"link set {node.name} master {BRIDGE} up",
            f"route add {node.pods} via {node.address}",
        ]
    return lines


def node_setup(node: LabNode, members: list[LabNode]) -> list[str]:
    """Return the `ip -batch` lines that set up a node's network. There is no default route."""
    return [
        "link set lo up",
        f"address add {node.address}/24 dev eth0",
        "link set eth0 up",
        f"route add {API_ADDRESS}/32 via {GATEWAY}",
        *(f"route add {other.pods} via {other.address}" for other in members if other != node),
    ]
