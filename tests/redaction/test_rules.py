"""What counts as a secret, and that a check of one is still judged truly."""

import copy
import json

import pytest

from support import redaction
from support.checks.kubelet_files import FILES_SAY_WHAT_RUNS
from support.cluster.api import ApiError
from support.facts.kernel_arguments import has_kernel_arguments, lacks_kernel_argument
from support.facts.kubelet_settings import has_kubelet_settings
from support.kube.kinds import SECRET
from support.kubelet.schema import FIELDS, Scalar
from tests.audit.nodes import Node, causes
from tests.pools.test_configuration import configured, found
from tests.standin.builders import api_server
from tests.standin.server import Refusal


@pytest.mark.parametrize(
    "word",
    """iommu.passthrough=1 spec_store_bypass_disable=seccomp vconsole.keymap=us crashkernel=1G-4G:192M,4G-:256M@16M
    video=HDMI-A-1:1920x1080@60 memmap=4G@8G systemd.import_credentials=no root=UUID=5e1f
    --container-runtime-endpoint=unix:///run/containerd/containerd.sock
    --feature-gates=KubeletServiceAccountTokenForCredentialProviders=true,MemoryQoS=false
    --root-dir=/var/lib/K8s/a-folder-with-a-long-name/kubelet""".split(),  # noqa: SIM905
)
def test_an_ordinary_argument_is_kept(word):
    assert " ".join(redaction.command_line([word])) == word


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('FLAG: --manifest-url-header="A:b"', "FLAG: --manifest-url-header=(redacted)"),
        ("Get https://u:pw@host/pods?sig=1: refused", "Get https://(redacted)@host/pods?(redacted) refused"),
        ('{"user": "u", "password": "a b"}', '{"user": "u", "password": (redacted)}'),
        ("  api_key: a b\nuser: u", "  api_key: (redacted)\nuser: u"),
        ("db --password pw --verbose", "db --password (redacted) --verbose"),
        ("EnvVar{Name:A,Value:b, c,ValueFrom:nil,}", "EnvVar{Name:A,Value:(redacted),ValueFrom:nil,}"),
        ("failed to get secret: not found", "failed to get secret: not found"),
    ],
)
def test_a_log_keeps_all_but_its_secrets(line, shown):
    assert redaction.free_text(line) == shown


def test_a_redacted_word_equals_only_what_it_stands_for():
    (word,) = copy.deepcopy(redaction.command_line(["rootpw=one"]))
    assert (f"{word}", json.dumps(word), repr(word)) == (
        "rootpw=(redacted)",
        '"rootpw=(redacted)"',
        "'rootpw=(redacted)'",
    )
    assert [each in {word} for each in ("rootpw=one", "rootpw=two", "rootpw=(redacted)")] == [True, False, False]
    assert ("=on" in word, word.startswith("rootpw=o"), word.endswith("ne"), "redacted" in word) == (
        True,
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("stated", "has"), [("root-pw=hush1", True), ("root_pw=hush2", False), ('"root_pw=(redacted)"', False)]
)
def test_a_check_of_a_redacted_argument_is_true_and_repeats_neither_value(stated, has):
    node, wanted, unwanted = (
        configured('root_pw="hush1"'),
        has_kernel_arguments([{"argument": stated}]),
        lacks_kernel_argument(stated),
    )
    assert (wanted.matches(node), unwanted.matches(node)) == (has, not has)
    assert "hush" not in str([wanted.judge(node), unwanted.judge(node)])


@pytest.mark.parametrize(
    ("stated", "findings"),
    [("https://h/?a", []), ("(any)", []), ("https://h/?b", ["a has staticPodURL (redacted), not (redacted)"])],
)
def test_a_check_of_a_redacted_setting_is_true(stated, findings):
    node = configured()
    node.kubelet.update(redaction.kubelet_config({"staticPodURL": "https://h/?a"}))
    assert found(has_kubelet_settings([{"setting": "staticPodURL", "value": stated}]), node) == findings


def test_the_audit_still_sees_that_a_redacted_setting_has_changed_on_disk():
    node = Node(staticPodURL="https://h/?a")
    node.running = redaction.kubelet_config(node.running)
    assert causes(FILES_SAY_WHAT_RUNS, node) == []
    node.on_disk(staticPodURL="https://h/?b")
    assert causes(FILES_SAY_WHAT_RUNS, node) == [
        'the setting staticPodURL is "(redacted)" on disk, and "(redacted)" in the running kubelet'
    ]


def test_a_refusal_does_not_quote_the_secret_that_it_refuses():
    def deny(request):
        raise Refusal(422, f"a policy denied the request: {request.body['stringData']['a']} is too weak")

    server = api_server()
    cluster = server.cluster()
    server.hooks.append(deny)
    with pytest.raises(ApiError, match=r"the request: \(redacted\) is too weak"):
        cluster.create(SECRET.manifest("login", metadata={"namespace": "default"}, stringData={"a": "hush"}), True)


def test_no_setting_of_the_kubelet_is_secret_by_its_name_but_the_headers():
    named = {key for key, shape in FIELDS.items() if isinstance(shape, Scalar) and redaction.is_secret(key, "Watch")}
    assert named <= {"staticPodURLHeader"}
