"""Plants a secret in each place that can hold one, lets everything fail, and searches every output."""

import base64
import json
import re
from types import SimpleNamespace

import pytest
from behave.parser import parse_steps
from hamcrest import assert_that

from support.engine.executor import Executor
from support.engine.scenario import Scenario, Step
from support.facts.configuration import NodeConfiguration
from support.facts.profile import profile_of
from support.kube.kinds import CONFIG_MAP, POD, SECRET
from support.node import target
from support.node.kubelet_install import DEFAULT_ROOT, install_in
from support.node.tuning import Tuning
from support.report import files
from support.report.terminal import print_verdict
from support.report.view_terminal import print_view
from support.subjects.audit.node_view import view_of
from support.subjects.audit.reader import Reader
from support.vocabulary import bound
from support.workloads.matchers import runs
from tests.audit.nodes import CONFIG, Node
from tests.engine.specification import scenarios
from tests.node.readings import constructed
from tests.standin.builders import api_server, pod, run_on

PLANTED = re.compile(r"(?i)hush\w*|aHVzaC")  # The second is how each value of a Secret starts in base64.
KERNEL = """
    ro isolcpus=1-47 inst.ks=https://u:hush1@h/ks talos.config=https://h/c?token=hush2 systemd.set_credential=a:hush3
    netroot=iscsi:u:hush4@10.0.0.1::::iqn rootpw=hush5 inst.repo=http://h/hush6/ "systemd.setenv=A=hush7 hush8"
    rd.iscsi.in.password=hush9 proxy=u:hush10@proxy.example siderolink.api=grpc://h?jointoken=hush11
    talos.config.inline=KLUv/QRYhush12AAbWFjaGluZToKICB0b2tlbjogYWJj -- init.secret=hush13
"""
FLAGS = ["kubelet", f"--config={CONFIG}", "--manifest-url-header=A:hush20", "--token", "hush21"]
SETTINGS = {"staticPodURL": "https://u:hush30@h/pods", "staticPodURLHeader": {"X-Node": ["hush31"]}}
KUBELET_LOG = """\
FLAG: --manifest-url-header="A:hush20"
"Failed to read pods" err="Get https://h/pods?sig=hush40: refused"
container &Container{Name:theirs,Env:[]EnvVar{EnvVar{Name:DSN,Value:hush41,ValueFrom:nil,},},} start failed
"""
ENV = {"DB_PASSWORD": "hush50", "DSN": "host=db;hush51", "PIN": "hush"}
LAST_WORDS = "cannot log in with hush50, host=db;hush51, hush60 or hush61"
OWN_STEPS = [
    "Then every given node has these kernel arguments and no others:\n| argument |\n| ro |",
    'Then every given node has no kernel argument "rootpw"',
    "Then every given node has these kubelet settings:\n| setting | value |\n| staticPodURL | (not set) |\n"
    "| staticPodURLHeader | (not set) |",
]


def start_a_pod_that_fails(world):
    world.attachments["kubelet.log"] = world.target.inspector.kubelet_log
    data = {"a": base64.b64encode(b"hush60").decode()}
    world.create(SECRET.manifest("login", data=data, stringData={"b": "hush61"}))
    world.create(CONFIG_MAP.manifest("files", data={"db.password": "hush70", "app.yaml": "user: u\npassword: hush71"}))
    manifest = pod("app", "worker-1", namespace=world.workspace.namespace, phase="Failed")
    manifest["spec"]["containers"][0] |= {
        "env": [{"name": name, "value": value} for name, value in ENV.items()],
        "args": ["--api-key=hush80", "--password", "hush81", "--login=hush50"],
        "readinessProbe": {"httpGet": {"httpHeaders": [{"name": "X-Login", "value": "hush82"}]}},
    }
    manifest["metadata"]["annotations"] = {
        "kubectl.kubernetes.io/last-applied-configuration": json.dumps(manifest["spec"]),
        "example.com/original": json.dumps(manifest["spec"]),
        "example.com/note": "it logs in with hush50",
    }
    manifest["status"]["containerStatuses"][0]["state"] = {"terminated": {"exitCode": 1, "message": LAST_WORDS}}
    assert_that(world.cluster.refresh(world.create(manifest)), runs())


@pytest.fixture
def run(monkeypatch):
    machine = Node(**SETTINGS)
    machine.files["/proc/cmdline"] = " ".join(KERNEL.split())
    machine.on_disk(staticPodURL="https://u:hush32@h/pods")
    process = {
        "cgroup": "0::/system.slice/kubelet.service",
        "status": "PPid: 1",
        "cwd": "/",
        "cmdline": "\n".join(FLAGS),
    }
    inspector = SimpleNamespace(
        machine=machine.printed(),
        kubelet=install_in(constructed({f"/proc/2/{name}": text for name, text in process.items()})),
        checkpoint_folder=DEFAULT_ROOT,
        read=lambda *_: machine.reading().files,
        tuning=lambda *_: Tuning(""),
        kubelet_log=lambda: KUBELET_LOG,
    )
    monkeypatch.setattr(target, "Inspector", lambda *_, **__: inspector)
    server = api_server(machine.object, *machine.pods, kubelet=machine.running)
    answer = server._get
    server._get = lambda request: LAST_WORDS if (request.kind, request.subresource) == (POD, "log") else answer(request)
    return run_on(server, isolated="all")


def test_no_output_has_a_secret(run, tmp_path, capsys):
    executor, shipped = Executor(run), scenarios()
    scripts = [*(shipped[name].all_steps for name in ("ISO-05/1", "AUDIT-06/1")), *map(parse_steps, OWN_STEPS)]
    plays = [*([bound(step) for step in steps] for steps in scripts), [Step("When", "it runs", start_a_pod_that_fails)]]
    results = [executor.execute(Scenario(f"OWN-{number}", "", steps)) for number, steps in enumerate(plays)]
    assert [each.outcome for each in results] == ["failed"] * len(plays), [each.reason for each in results]
    evidence = {name for each in results for name in each.evidence}
    assert {
        "reading-worker-1.txt",
        "kubelet.log",
        "pod-app.yaml",
        "pod-app.app.log",
        "configmap-files.yaml",
    } <= evidence

    (node,) = run.targets
    files.save(report := executor.report(), tmp_path)
    print_verdict(report, tmp_path, ["behave"])
    print_view(view := view_of(Reader.of(run).read(node)))
    outputs = {str(path): path.read_text() for path in tmp_path.rglob("*") if path.is_file()} | {
        "terminal": capsys.readouterr().out,
        "show -o json": view.model_dump_json(),
        "profile": profile_of(NodeConfiguration(node)),
        "the kubelet's flags": str(node.inspector.kubelet.flags),
    }
    assert {name: found for name, text in outputs.items() if (found := set(PLANTED.findall(text)))} == {}
    assert "cannot log in with (redacted)" in results[-1].evidence["pod-app.app.log"]
    assert "cannot log in with (redacted)" in results[-1].reason
    assert all("rootpw=(redacted)" in outputs[name] for name in ("terminal", "show -o json"))
