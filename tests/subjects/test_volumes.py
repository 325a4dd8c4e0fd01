"""The shipped volume scenarios, with a provisioner like local-path."""

import pytest

from support.errors import NotRun, SuiteError
from support.kube.kinds import EVENT, POD, name_of
from support.subjects.volumes.driver import DELAYED
from support.subjects.volumes.kinds import CLAIM, STORAGE_CLASS, VOLUME
from tests.standin.builders import api_server, node

HOST = "kubernetes.io/hostname"
CLAIMED = "Given a storage class\nAnd a claim of that class\n"


class Provisioner:
    """Places each new pod, makes its volume there, and deletes a volume with its claim."""

    def __init__(self, server, affinity=True):
        self.server, self.affinity, self.homes = server, affinity, {}
        server.hooks.append(self)

    def __call__(self, request):
        match request.verb, request.kind.name:
            case "create", CLAIM.name:
                request.body["status"] = {"phase": "Pending"}
            case "create", POD.name if not request.query.get("dryRun"):
                self._place(request.body)
            case "delete", CLAIM.name:
                for volume in (each for each in self.server.all(VOLUME) if name_of(each) == request.name):
                    self.server.cluster().delete(volume)

    def _place(self, pod):
        name = pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"]
        (claim,) = (each for each in self.server.all(CLAIM) if name_of(each) == name)
        (made,) = (each for each in self.server.all(STORAGE_CLASS) if name_of(each) != "disks")
        allowed = [term["matchLabelExpressions"][0]["values"][0] for term in made["allowedTopologies"]]
        terms = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        fitting = [
            each for term in terms["nodeSelectorTerms"] if (each := term["matchFields"][0]["values"][0]) in allowed
        ]
        if not fitting:
            message = "didn't find available persistent volumes to bind"
            pod["status"] = {
                "phase": "Pending",
                "conditions": [{"type": "PodScheduled", "status": "False", "message": message}],
            }
            return
        home = pod["spec"]["nodeName"] = self.homes.setdefault(name, fitting[0])
        term = {"matchExpressions": [{"key": HOST, "operator": "In", "values": [home]}]}
        affinity = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}} if self.affinity else {}
        self.server.add(VOLUME.manifest(name, spec={"storageClassName": name_of(made), **affinity}, status={}))
        self.server.add(claim | {"spec": claim["spec"] | {"volumeName": name}, "status": {"phase": "Bound"}})
        ended = {"terminated": {"message": pod["spec"]["containers"][0]["command"][-1]}}
        pod["status"] = {"phase": "Succeeded", "containerStatuses": [{"name": "app", "state": ended}]}


@pytest.fixture
def disks(stage):
    def make(provisioner="local", parameters=(), affinity=True, nodes=2, **settings):
        model = STORAGE_CLASS.manifest(
            "disks", provisioner=provisioner, parameters=dict(parameters), volumeBindingMode=DELAYED
        )
        server = api_server(*(node(f"n{number}") for number in range(1, nodes + 1)), model)
        Provisioner(server, affinity)
        return stage(server, storage_class="disks", topology_keys=[HOST], **settings)

    return make


@pytest.mark.parametrize("case", ["VOL-01/2", "VOL-02/2", "VOL-20/1", "VOL-21/1", "VOL-22/1"])
def test_a_sound_provisioner_passes(disks, case):
    made = disks().play(case)
    made.world.close()
    assert (made.steps, made.server.names(VOLUME), made.server.names(STORAGE_CLASS)) == ([], [], ["disks"])


@pytest.mark.parametrize("case", ["VOL-01/2", "VOL-02/2", "VOL-20/1", "VOL-21/1"])
@pytest.mark.parametrize("parameters", [{"skuname": "StandardSSD_ZRS"}, {"storageAccountType": "Premium_ZRS"}])
def test_a_zone_redundant_class_leaves_no_topology_out(disks, case, parameters):
    with pytest.raises(NotRun, match="storage class disks is zone-redundant"):
        disks("disk.csi.azure.com", parameters).plan(case)


def test_what_needs_no_spare_topology_runs_on_any_class(disks):
    assert not disks("disk.csi.azure.com", {"skuName": "Premium_ZRS"}).play("VOL-22/1").steps
    assert not disks("disk.csi.azure.com", {"skuName": "Premium_LRS"}).play("VOL-20/1").steps


def test_a_regional_disk_needs_its_two_zones_stated(disks):
    regional = ("pd.csi.storage.gke.io", {"replication-type": "regional-pd"})
    with pytest.raises(NotRun, match="topologies_per_volume=2"):
        disks(*regional).plan("VOL-20/1")
    assert disks(*regional, nodes=3, topologies_per_volume=2).plan("VOL-20/1").world.targets


def test_no_pod_follows_a_volume_that_is_everywhere(disks):
    with pytest.raises(NotRun, match="can be used from every node"):
        disks(affinity=False).play("VOL-21/1")


def test_the_topologies_that_get_no_volume_are_named(disks):
    assert disks(nodes=7).play("VOL-20/1").world.left_out == [f"{HOST}=n7: only the first 6 topologies get a volume"]


def test_a_volume_need_not_go_while_its_claim_stays(disks):
    with pytest.raises(SuiteError, match="`the pod and the claim are deleted`"):
        disks().play(
            CLAIMED + "And a pod uses the claim\nAnd the claim is bound\nThen the provisioner deletes the volume"
        )


def test_a_claim_without_a_pod_is_pending_only_once_binding_has_been_put_off(disks):
    script = CLAIMED + "Then the claim is still pending, and no volume has been made"
    with pytest.raises(AssertionError, match="its events are: none"):
        disks().play(script)
    made = disks().play(script, until="still pending")
    about = made.server.all(CLAIM)[0]["metadata"]
    made.server.add(
        EVENT.manifest(
            "e", metadata={"namespace": about["namespace"]}, involvedObject=about, reason="WaitForFirstConsumer"
        )
    )
    assert not made.play().steps
