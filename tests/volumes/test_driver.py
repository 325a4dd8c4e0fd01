import pytest

from support.catalog import Settings
from support.errors import BadInput, NotRun
from support.kube.kinds import Object, name_of
from support.kube.storage import DEFAULT_CLASS
from support.subjects.volumes.driver import DELAYED, IMMEDIATE, choose_class, driver_of
from support.subjects.volumes.matchers import is_kept_out_by_its_volume
from support.subjects.volumes.topology import VolumeTopology


def storage_class(name: str, default_since: str = "", **fields: object) -> Object:
    annotations = {DEFAULT_CLASS: "true"} if default_since else {}
    metadata = {"name": name, "annotations": annotations, "creationTimestamp": default_since}
    return {"metadata": metadata, "provisioner": "disks", "volumeBindingMode": DELAYED, **fields}


def csi_node(name: str, driver: str, *keys: str) -> Object:
    return {"metadata": {"name": name}, "spec": {"drivers": [{"name": driver, "topologyKeys": list(keys)}]}}


def test_the_newest_default_class_is_taken_unless_one_is_named() -> None:
    classes = [storage_class("old", "2024"), storage_class("new", "2025"), storage_class("fast")]
    assert name_of(choose_class(classes, None)) == "new"
    assert name_of(choose_class(classes, "fast")) == "fast"


def test_a_missing_class_is_bad_input_only_if_it_was_named() -> None:
    with pytest.raises(BadInput, match="fsat does not exist"):
        choose_class([storage_class("fast")], "fsat")
    with pytest.raises(NotRun, match="storage_class=NAME"):
        choose_class([storage_class("fast")], None)


def test_a_csi_driver_has_both_modes_and_the_keys_that_its_nodes_share() -> None:
    nodes = [csi_node("a", "disks", "zone", "gpu"), csi_node("b", "disks", "zone"), csi_node("c", "files", "rack")]
    driver = driver_of(storage_class("fast"), nodes, Settings())
    assert (driver.keys, driver.modes, driver.csi_nodes) == (("zone",), (IMMEDIATE, DELAYED), frozenset("ab"))


def test_another_provisioner_has_only_the_mode_of_its_class() -> None:
    driver = driver_of(storage_class("fast"), [], Settings())
    assert (driver.keys, driver.modes) == ((), (DELAYED,))


def test_settings_go_before_what_the_cluster_says() -> None:
    settings = Settings(topology_keys=["rack"], binding_modes=["Immediate"])
    driver = driver_of(storage_class("fast"), [csi_node("a", "disks", "zone")], settings)
    assert (driver.keys, driver.modes, driver.usual_mode) == (("rack",), (IMMEDIATE,), IMMEDIATE)


def test_the_copy_of_a_class_is_never_the_default_and_retains_nothing() -> None:
    model = storage_class("fast", "2025", reclaimPolicy="Retain", parameters={"type": "ssd"})
    copy = driver_of(model, [], Settings()).storage_class("copy", IMMEDIATE, [VolumeTopology((("zone", "a"),))])
    assert (copy["metadata"], copy["reclaimPolicy"], copy["parameters"]) == (
        {"name": "copy"},
        "Delete",
        {"type": "ssd"},
    )
    assert copy["allowedTopologies"] == [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}]


@pytest.mark.parametrize(
    ("message", "conflict"),
    [
        ("1 node(s) didn't find available persistent volumes to bind", True),
        ("1 node(s) didn't match PersistentVolume's node affinity", True),
        ("1 node(s) had volume node affinity conflict", True),
        ("pod has unbound immediate PersistentVolumeClaims", False),
        ("1 node(s) didn't match Pod's node affinity/selector", False),
    ],
)
def test_only_a_refusal_about_the_volumes_place_is_a_conflict(message: str, conflict: bool) -> None:
    condition = {"type": "PodScheduled", "status": "False", "message": message}
    pod = {"metadata": {"name": "user"}, "spec": {}, "status": {"conditions": [condition]}}
    assert is_kept_out_by_its_volume().matches(pod) is conflict
