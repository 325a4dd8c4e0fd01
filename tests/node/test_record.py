import json

import pytest

from support.errors import SuiteError
from support.node.record import record_of

# Nodes may bear this text from any release. Add to it; never change it.
FORMAT_1 = (
    '{"format":1,"run":"a1b2c3","kubelet":{"unit":"kubelet.service","root":"/var/lib/kubelet",'
    '"files":["/var/lib/kubelet/config.yaml"]},"nfd_master":true,"taints":["example.com/a"],"resource_topology":true}'
)


def node(text):
    return {"metadata": {"name": "worker-1", "annotations": {"nodespec.test/changes": text}}}


def test_format_1_always_loads_in_full():
    assert record_of(node(FORMAT_1)).model_dump(exclude_unset=True) == json.loads(FORMAT_1)


def test_what_a_record_leaves_out_was_not_changed():
    record = record_of(node('{"format":1,"run":"a1b2c3"}'))
    assert (record.kubelet, record.nfd_master, record.taints, record.resource_topology) == (None, False, [], False)


def test_an_untouched_node_has_no_record():
    assert record_of({"metadata": {"name": "worker-1"}}) is None


@pytest.mark.parametrize("text", ['{"format":2,"run":"a1b2c3"}', FORMAT_1[:40], '{"format":1}', "[]"])
def test_an_unreadable_record_is_not_taken_for_none(text):
    with pytest.raises(SuiteError, match=r"cannot read annotation nodespec\.test/changes of node worker-1"):
        record_of(node(text))
