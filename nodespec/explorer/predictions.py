"""Compares what the model of admission predicts for each generated pod with what the kubelet then does."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from support.cluster.pods import has_ended
from support.cpu.cpulist import named
from support.kube.kinds import Object
from support.kubelet.model.applicant import Applicant
from support.kubelet.model.prediction import ADMITTED, NEW, UNKNOWN, Prediction, predict
from support.kubelet.model.verdicts import numa_text
from support.node.containers import kubelet_uid
from support.node.target import TargetNode
from support.subjects.admission.checkpoints import read_bookings
from support.subjects.admission.node_state import Sources, state_of
from support.workloads.stored_pod import as_stored

Grants = dict[str, str]  # The CPUs and the memory's NUMA nodes of each container that has any and lasts, in words.


@dataclass(frozen=True)
class Decision:
    """What a kubelet did with a pod, and the node as it was just before."""

    before: Sources
    pod: Object
    outcome: str
    grants: Grants

    @classmethod
    def read(cls, target: TargetNode, before: Sources, pod: Object) -> "Decision":
        if has_ended(pod):
            return cls(before, pod, pod["status"].get("reason", pod["status"]["phase"]), {})
        booked = read_bookings(target, [uid := kubelet_uid(pod)])

        def granted(name: str) -> tuple[frozenset[int], frozenset[int]]:
            blocks = booked.memory.get((uid, name), [])
            return booked.cpus.get((uid, name), frozenset()), frozenset(n for it in blocks for n in it.numa_affinity)

        return cls(before, pod, ADMITTED, _grants(Applicant(as_stored(pod)), granted))

    def prediction(self) -> Prediction:
        """Return what the model says, from the node as it was and the pod's spec alone."""
        applicant = Applicant(as_stored(self.pod))
        return predict(state_of(self.before, applicant.resources), applicant)

    def difference(self, prediction: Prediction) -> str | None:
        """Return how a prediction is wrong, or None. One that is `unknown` is not wrong."""
        if prediction.outcome not in (UNKNOWN, self.outcome):
            return f"predicted {prediction.outcome}{f' ({prediction.why})' * bool(prediction.why)}, got {self.outcome}"
        predicted = list(self._predicted_grants(prediction))
        return f"predicted {predicted[0]}, got {self.grants}" if predicted and self.grants not in predicted else None

    def _predicted_grants(self, prediction: Prediction) -> Iterator[Grants]:
        for state in prediction.states:
            cpus = state.cpus.held.get(NEW, {}) if state.cpus else {}
            groups = {each.container: each.group for each in state.memory.held.get(NEW, ())} if state.memory else {}
            granted = {name: (cpus.get(name, frozenset()), groups.get(name, frozenset())) for name in {*cpus, *groups}}
            yield _grants(Applicant(as_stored(self.pod)), granted.get)


def _grants(applicant: Applicant, granted: Callable[[str], tuple[frozenset[int], frozenset[int]] | None]) -> Grants:
    """An init container is left out, since the kubelet takes its memory back once it has run."""
    found = {each.name: granted(each.name) for each in applicant.claims if each.role != "init"}
    return {
        name: named(own[0]) + f", memory of {numa_text(own[1])}" * bool(own[1])
        for name, own in found.items()
        if own and any(own)
    }
