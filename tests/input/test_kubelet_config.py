import argparse

import pytest
import yaml

from lab import cli, paths
from lab.arguments import from_arguments
from lab.errors import LabError
from lab.guest import kubelet


def parse(*argv):
    parser = argparse.ArgumentParser()
    cli.add_options(parser)
    return from_arguments(parser.parse_args(argv))


def test_the_labs_own_settings_are_valid():
    file = paths.PACKAGE / "node/kubelet.yaml"
    assert parse(f"--kubelet-config={file}").kubelet_config == yaml.safe_load(file.read_text())


@pytest.mark.parametrize("quote", ["", '"'])
def test_each_value_gets_the_type_that_the_kubelet_wants(typed, quote):
    text = (
        "\ufeffmaxPods: '20'\r\nreservedSystemCPUs: '0'\r\ncpuManagerPolicyOptions: {full-pcpus-only: 'true'}\r\n"
        "failSwapOn: 'false'\r\nmemoryThrottlingFactor: '0.5'\r\nsyncFrequency: '1m30s'\r\n"
        "reservedMemory: [{numaNode: '0', limits: {memory: '1Gi'}}]\r\nlogging: {flushFrequency: '5000000000'}\r\n"
    )
    assert parse(f"--kubelet-config={typed(text.replace(chr(39), quote))}").kubelet_config == {
        "maxPods": 20,
        "reservedSystemCPUs": "0",
        "cpuManagerPolicyOptions": {"full-pcpus-only": "true"},
        "failSwapOn": False,
        "memoryThrottlingFactor": 0.5,
        "syncFrequency": "1m30s",
        "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}],
        "logging": {"flushFrequency": 5_000_000_000},
    }


def test_an_empty_mapping_changes_nothing(typed):
    assert parse(f"--kubelet-config={typed('{}')}") == parse()


def test_null_removes_a_key_at_any_depth(typed):
    file = typed("reservedSystemCPUs: null\nevictionHard: {memory.available: ~}\n")
    found = kubelet.settings(parse(f"--kubelet-config={file}"))
    assert ("reservedSystemCPUs" in found, found["evictionHard"]) == (False, {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("maxPods: 5\ncpuManagerPolcy: none", "2: unknown name 'cpuManagerPolcy'; did you mean cpuManagerPolicy?"),
        ("reservedSystemCpus:", "1: unknown name 'reservedSystemCpus'; did you mean reservedSystemCPUs?"),
        ("reservedMemory:\n- numaNode: 0\n  limit: {}", "3: unknown name 'limit'; did you mean limits?"),
        ("maxPods: 5\nmaxPods: 6", "2: maxPods is given twice"),
        ("maxPods: many", "1: maxPods: expected a whole number (found 'many')"),
        ("syncFrequency: 10", "1: syncFrequency: expected a duration, such as 10s (found '10')"),
        ("featureGates:\n  A: maybe", "2: featureGates.A: expected true or false (found 'maybe')"),
        ("featureGates: A=true", "1: featureGates: expected lines of the form `name: value` (found 'A=true')"),
        ("clusterDNS: 10.0.0.1", "1: clusterDNS: expected a list (found '10.0.0.1')"),
        ("reservedSystemCPUs: [0, 1]", "1: reservedSystemCPUs: expected text"),
        ("cpuManagerPolicy: true", "1: cpuManagerPolicy: expected a name (found 'true')"),
        ("cpuManagerPolicy: static.", "1: cpuManagerPolicy: expected a name (found 'static.')"),
        ("cpuManagerPolicy: !static", "1: YAML takes a leading ! for a tag: put the value in quotes"),
        ("# Café".encode("cp1252"), "1: not text in UTF-8"),
        ("# Nothing yet", "1: there is no setting in the file"),
    ],
)
def test_a_mistake_is_told_with_file_and_line(typed, text, message):
    with pytest.raises(LabError) as raised:
        parse(f"--kubelet-config={typed(text)}")
    assert str(raised.value) == f"--kubelet-config: my.yaml:{message}"


def test_a_newer_release_may_have_newer_settings(typed, capsys):
    file = typed("shiny: {count: 2, label: '2'}\n")
    assert parse("--kubernetes=1.99.0", f"--kubelet-config={file}").kubelet_config == {
        "shiny": {"count": 2, "label": "2"}
    }
    assert "my.yaml:1: shiny goes to the kubelet unchecked" in capsys.readouterr().err


def test_an_own_kubelet_may_have_its_own_settings_and_no_others(typed):
    typed(b'\x7fELF\x00json:"shinyThing,omitempty"\x00', "bin/kubelet")
    assert parse("--binaries=bin", f"--kubelet-config={typed('shinyThing: 2')}").kubelet_config == {"shinyThing": 2}
    with pytest.raises(LabError, match="unknown name 'shiny'"):
        parse("--binaries=bin", f"--kubelet-config={typed('shiny: 2')}")


@pytest.mark.parametrize("flag", ["--kubelet-config", "--binaries", "--images"])
def test_a_home_that_does_not_exist(flag):
    with pytest.raises(LabError, match=f"^{flag}: there is no home folder ~nobody-here$"):
        parse(f"{flag}=~nobody-here/x")


@pytest.mark.parametrize("flag", ["--kubelet-config", "--kubernetes", "--registry", "--memory"])
def test_an_empty_option_is_refused(flag):
    with pytest.raises(LabError, match=f"^{flag} is empty"):
        parse(f"{flag}=")


def test_an_empty_option_that_means_none_says_so(capsys):
    assert parse("--binaries=").binaries is None
    assert capsys.readouterr().err == "lab: --binaries is empty, so the lab gets none\n"
