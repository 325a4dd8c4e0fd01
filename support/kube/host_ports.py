"""The ports of a node that a pod takes, as the scheduler counts them."""

from dataclasses import dataclass

from support.kube.kinds import Object
from support.kube.requests import containers_by_role

EVERY_ADDRESS = "0.0.0.0"


@dataclass(frozen=True)
class HostPort:
    """One port of a node, on one of its addresses or on all."""

    number: int
    protocol: str
    address: str

    def __str__(self) -> str:
        return f"{self.number}/{self.protocol}"

    def conflicts_with(self, other: "HostPort") -> bool:
        same_address = self.address == other.address or EVERY_ADDRESS in (self.address, other.address)
        return same_address and (self.number, self.protocol) == (other.number, other.protocol)


def host_ports(spec: Object) -> list[HostPort]:
    """Return the host ports of the containers and sidecars. On the host's network, each container port is one."""
    ports = (port for role, each in containers_by_role(spec) if role != "init" for port in each.get("ports", []))
    return [
        HostPort(number, port.get("protocol") or "TCP", port.get("hostIP") or EVERY_ADDRESS)
        for port in ports
        if (number := port.get("containerPort" if spec.get("hostNetwork") else "hostPort"))
    ]
