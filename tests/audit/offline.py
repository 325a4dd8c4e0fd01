"""Keeps `nodespec forecast` from the real kubelets, so that what it says does not depend on the lab's cache."""

import pytest

from nodespec.local_kubelet import LocalKubelet, NoKubelet


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    def of_release(minor):
        raise NoKubelet("a unit test has none")

    monkeypatch.setattr(LocalKubelet, "of_release", of_release)
