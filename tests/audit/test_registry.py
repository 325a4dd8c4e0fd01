"""A check needs no entry in any list."""

from types import SimpleNamespace

from support.checks.quota import NO_QUOTA
from support.checks.registry import CHECKS, applying
from support.checks.whole_cores import WHOLE_CORES_ONLY
from support.subjects.audit.reader import Reader
from tests.audit.nodes import Node
from tests.faults.cases import scenarios
from tests.standin import builders


def test_each_checks_step_is_in_a_scenario_with_its_id():
    used = {(case.partition("/")[0], step.name) for case, each in scenarios().items() for step in each.steps}
    stated = {(check.id, check.then) for check in CHECKS if check.then}
    assert stated and stated <= used


def test_the_audit_and_show_run_each_probe_that_a_check_declares():
    ran = []
    target = SimpleNamespace(name="worker-1", read=lambda *probes: ran.extend(probes) or Node().reading())
    Reader(builders.run_on(builders.api_server(builders.node("worker-1")))).read(target)
    assert ran and set(ran) == {probe for check in CHECKS for probe in check.probes}


def test_a_check_applies_only_where_the_kubelet_promises_it():
    promised = applying(Node().reading().settings)
    plain = applying(Node(version="v1.31.0", cpuManagerPolicyOptions={}).reading().settings)
    assert set(promised) - set(plain) == {NO_QUOTA, WHOLE_CORES_ONLY}
