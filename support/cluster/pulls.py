"""Which images a run's nodes have pulled, and which they cannot. That tells a node's trouble from a wrong name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from support.errors import BadInput, SuiteError

MOST_NODES = 3  # That may fail to pull an image which no node has pulled, before the run stops.


@dataclass
class Pulls:
    """The outcomes of a run's pulls."""

    digests: dict[str, str] = field(default_factory=dict)  # Of each image that has run, by its name.
    failures: dict[str, dict[str, str]] = field(default_factory=dict)  # image -> node -> complaint
    most_nodes: int = MOST_NODES  # Fewer in a run that has fewer.

    def add(self, other: "Pulls") -> None:
        """Add the pulls that another process of the run has seen."""
        self.digests.update(other.digests)
        for image, complaints in other.failures.items():
            self.failures.setdefault(image, {}).update(complaints)

    def has_failed(self, image: str, node: str) -> bool:
        return node in self.failures.get(image, {})

    def fail(self, image: str, node: str, complaint: str) -> SuiteError:
        """Note that the node cannot pull the image, and return the error: BadInput if the run is to stop."""
        self.failures.setdefault(image, {})[node] = complaint
        hopeless = self.unpulled(self.most_nodes)
        return BadInput(hopeless) if hopeless else SuiteError(complaint)

    def unpulled(self, least_nodes: int = 1) -> str | None:
        """Return a complaint about an image that no node has pulled, and at least so many have failed to."""
        for image, complaints in self.failures.items():
            if image not in self.digests and len(complaints) >= least_nodes:
                return _opening(image) + next(iter(complaints.values()))
        return None


def bad_input_of(parts: Iterable[str | None], pulled: Collection[str]) -> str | None:
    """Return the first bad input that a part of a run has found, unless it is an image that another part has pulled."""
    openings = tuple(map(_opening, pulled))
    return next((each for each in parts if each and not each.startswith(openings)), None)


def _opening(image: str) -> str:
    return f"no node has pulled {image}: "
