"""Helm from conda-forge, and Prometheus with its Pushgateway from Debian. They are unpacked, and not installed."""

import shutil
import subprocess
from functools import partial

from lab import cache
from lab.build import conda
from nodespec import ROOT

CHART = ROOT / "deploy/chart"
ALERTS = CHART / "files/alerts.yaml"
HELM = "kubernetes-helm=4"
OLDER_PACKAGES = {"promtool": ["prometheus"]}  # Where Debian 12 has it.


def _get_helm(target):
    shutil.copy(conda.install([HELM], target / "conda") / "helm", target)
    shutil.rmtree(target / "conda")


def _unpack(name, target):
    for package in (name, *OLDER_PACKAGES.get(name, ())):
        if not subprocess.call(["apt-get", "-qq", "download", package], cwd=target):
            break
    (archive,) = target.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", archive, target], check=True)
    archive.unlink()


def debian_program(name):
    return cache.folder(name, [], partial(_unpack, name)) / "usr/bin" / name


def helm(*arguments, check=True):
    done = subprocess.run([cache.folder("helm", HELM, _get_helm) / "helm", *arguments], capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done.stderr if done.returncode else done.stdout
