import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.node.kubelet_install import rewritten

HEADER = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
MAIN = b"# Ours\nkind: KubeletConfiguration\ncpuManagerPolicy: none\nkubeReserved: {cpu: 80m, memory: 1Gi}\n"


def test_the_first_file_takes_the_changes_and_later_ones_give_way():
    originals = {
        "config.yaml": MAIN,
        "10.conf": b'{"kind": "KubeletConfiguration", "kubeReserved": {"cpu": "1", "pid": "9"}}',
        "20.conf": b"maxPods: 58  # untouched\n",
    }
    files = rewritten(originals, {"cpuManagerPolicy": None, "kubeReserved": {"cpu": "200m"}})
    assert list(files) == list(originals)
    assert [json.loads(files[name]) for name in ("config.yaml", "10.conf")] == [
        {"kind": "KubeletConfiguration", "kubeReserved": {"cpu": "200m", "memory": "1Gi"}},
        {"kind": "KubeletConfiguration", "kubeReserved": {"pid": "9"}},
    ]
    assert files["20.conf"] == originals["20.conf"]


@pytest.mark.parametrize("changes", [{}, {"cpuManagerPolicy": "none"}, {"systemReserved": {"cpu": None}}])
def test_files_that_need_no_change_keep_their_bytes(changes):
    originals = {"config.yaml": MAIN, "empty.conf": b""}
    assert rewritten(originals, changes) == originals


@pytest.mark.parametrize(
    "original",
    [
        b'{\n\t"maxPods": 58,\n\t"port": 10250\n}\n',
        b"\xef\xbb\xbfmaxPods: 58\r\nport: 10250\r\n",
        b"---\nmaxPods: 58\nport: 10250\n---\n",
    ],
    ids=["JSON with tabs", "BOM and CRLF", "an empty second document"],
)
def test_whatever_the_kubelet_reads_can_be_changed(original):
    files = rewritten({"config": original}, {"reservedSystemCPUs": "0"})
    assert json.loads(files["config"]) == {"maxPods": 58, "port": 10250, "reservedSystemCPUs": "0"}


def leaves(document):
    """Merging maps by key, as the kubelet does, is a union of their leaves."""
    flat = {(key, None): value for key, value in document.items() if not isinstance(value, dict)}
    maps = {key: value for key, value in document.items() if isinstance(value, dict)}
    return flat | {(key, name): value for key, inner in maps.items() for name, value in inner.items()}


def merged(contents):
    return {path: value for content in contents for path, value in leaves(yaml.safe_load(content)).items()}


def documents(values):
    inner = st.dictionaries(st.sampled_from(["cpu", "memory"]), values)
    return st.fixed_dictionaries({}, optional={"reservedSystemCPUs": values, "kubeReserved": inner})


FILES = st.builds(
    lambda dump, document: dump(HEADER | document).encode(),
    st.sampled_from([json.dumps, yaml.safe_dump]),
    documents(st.sampled_from(["0", "1"])),
)


@given(st.lists(FILES, min_size=1, max_size=4), documents(st.sampled_from([None, "1", "2"])))
def test_the_merged_files_have_the_changes_and_all_else_as_it_was(contents, changes):
    files = rewritten({f"{number}.conf": content for number, content in enumerate(contents)}, changes).values()
    wanted = merged(contents) | leaves(changes)
    assert merged(files) == {path: value for path, value in wanted.items() if value is not None}
    assert all(yaml.safe_load(content).items() >= HEADER.items() for content in files)
