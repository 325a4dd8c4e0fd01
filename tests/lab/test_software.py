"""What --system, --isolated, --gvisor and --without make of a lab."""

import tomllib
from types import SimpleNamespace

import pytest
import yaml

from lab import catalog, session
from lab.build import debian, recipes
from lab.control import fingerprint, lifecycle, settings
from lab.errors import LabError
from lab.guest import accelerator, containerd, hardware, images, isolation
from lab.options import Options
from lab.state import State
from tests.lab.test_options import parse


def test_containerd_2_gets_its_own_format():
    config = tomllib.loads(containerd.containerd_config(parse("--system=debian-14", "--isolated", "--gvisor")))
    assert config["version"] == 3
    assert config["plugins"]["io.containerd.cri.v1.images"]["pinned_images"] == {"sandbox": isolation.SANDBOX_IMAGE}
    assert set(config["plugins"]["io.containerd.cri.v1.runtime"]["containerd"]["runtimes"]) == {"runc", "runsc"}


def test_nfd_is_not_expected_to_find_a_version_that_the_system_lacks(tmp_path):
    (tmp_path / "os-release").write_text('PRETTY_NAME="Debian GNU/Linux forky/sid"\nID=debian\n')
    (expected,) = settings.nfd_e2e_config(Options(), debian.Debian(tmp_path).os_release)["defaultFeatures"]["nodes"]
    of_the_system = {key: value for key, value in expected["expectedLabelValues"].items() if "os_release" in key}
    assert of_the_system == {f"{settings.LABEL}system-os_release.ID": "debian"}


def test_isolation_follows_the_kubelets_reserved_cpus():
    options = Options(isolated=True, offline_cpus=(11,), kubelet_config={"reservedSystemCPUs": "0,6"})
    assert {"irqaffinity=0,6", "nohz_full=1-5,7-10"} <= set(hardware.kernel_arguments(options).split())
    assert isolation.files(options)["etc/systemd/system/system.slice.d/lab.conf"] == "[Slice]\nAllowedCPUs=0,6\n"


@pytest.mark.parametrize(
    ("reserved", "message"),
    [
        ("null", "is not set"),
        ("2-3", "is 2-3. It must hold CPU 0"),
        ("0-11", "some but not all"),
        ("0,12", r"of the node's CPUs \(0-11\)"),
        ("0;1", "'0;1' is not a CPU list"),
    ],
)
def test_isolation_is_refused_without_fitting_reserved_cpus(tmp_path, reserved, message):
    (tmp_path / "kubelet.yaml").write_text(f"reservedSystemCPUs: {reserved}")
    with pytest.raises(LabError, match=f"--isolated: .*{message}"):
        parse("--isolated", f"--kubelet-config={tmp_path}/kubelet.yaml")


def test_an_unknown_part_is_refused():
    assert parse("--without=nfd, local-path").without == ("local-path", "nfd")
    with pytest.raises(LabError, match="--without: 'csi' is not local-path or nfd"):
        parse("--without=nfd,csi")


@pytest.mark.parametrize("pull", [False, True])
def test_a_part_that_is_left_out_is_neither_built_nor_pulled_nor_named_in_the_settings(tmp_path, monkeypatch, pull):
    monkeypatch.setattr(recipes, "RECIPES", {name: lambda _, name=name: name for name in recipes.RECIPES})
    monkeypatch.setattr(recipes, "pause", lambda _: catalog.PAUSE)
    monkeypatch.setattr(images.pull, "archive", lambda name, _: name)
    options = Options(without=("nfd",), pull=pull)
    found = images.gather(options, None)
    assert catalog.LOCAL_PATH in found.archives
    assert catalog.NFD not in found.archives
    settings.write(tmp_path / "settings.yaml", options, found.names, {}, emulated=False)
    assert yaml.safe_load((tmp_path / "settings.yaml").read_text())["nfd_image"] == "none"


def lab_without(*parts):
    files = {"ready": {"fingerprint": fingerprint.of(Options(without=parts)), "without": parts}, "plan": {"guests": {}}}
    return {"is_ready": lambda: True, "read": files.get}


@pytest.fixture
def ensure(tmp_path, monkeypatch):
    monkeypatch.setattr(lifecycle, "start", lambda _state, options, _fingerprint: options.without)

    def call(state, unneeded):
        lock = State(tmp_path / "current").change_lock
        return session._ensure(SimpleNamespace(change_lock=lock, **state), Options(), unneeded)

    return call


def test_a_new_lab_leaves_out_what_the_run_does_not_need(ensure):
    assert ensure({"is_ready": lambda: False}, {"nfd"}) == ("nfd",)


def test_a_lab_that_is_up_is_used_unless_it_lacks_what_the_run_needs(ensure):
    assert ensure(lab_without(), {"nfd"}) is None
    assert ensure(lab_without("nfd"), {"nfd", "local-path"}) is None
    with pytest.raises(LabError, match="a lab is up with other --without"):
        ensure(lab_without("nfd"), {"local-path"})


def test_a_kvm_that_boots_nothing_is_remembered_on_a_machine_that_has_never_had_a_lab(tmp_path, monkeypatch):
    boots = []
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(accelerator.os, "access", lambda *_: True)
    monkeypatch.setattr(accelerator, "run", lambda command, **_: boots.append(command) or "")
    assert [accelerator.choose(Options(), tmp_path, tmp_path).accelerator for _ in range(2)] == ["tcg", "tcg"]
    assert len(boots) == 1


@pytest.mark.parametrize("setting", ["", 'Acquire::Check-Valid-Until "false";'])
def test_an_expired_package_index_is_accepted_only_if_the_hosts_apt_accepts_it(tmp_path, monkeypatch, setting):
    (tmp_path / "apt.conf").write_text(f'Dir::Etc "{tmp_path}/none"; Acquire::Retries "9"; {setting}\n')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    assert debian.host_apt_options() == ([f"--aptopt={setting}"] if setting else [])
