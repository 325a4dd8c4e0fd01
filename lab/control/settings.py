"""Writes the suite's settings for the lab: its images, its storage, and what NFD should find on its nodes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from lab import catalog
from lab.control import addons
from lab.options import Options
from support.settings import NO_IMAGE

LABEL = "feature.node.kubernetes.io/"
ANNOTATION = "nfd.node.kubernetes.io/"
RELEASE_KEYS = ("ID", "VERSION_ID")


def write(
    target: Path, options: Options, images: dict[str, str], os_release: Mapping[str, str], emulated: bool
) -> None:
    e2e_file = target.with_name("nfd-e2e.yaml")
    e2e_file.write_text(yaml.safe_dump(nfd_e2e_config(options, os_release)))
    values: dict[str, object] = {"image": images[catalog.BUSYBOX], "nfd_e2e_config": str(e2e_file)}
    values["may_reboot"] = True
    values["nfd_image"] = images.get(catalog.NFD, NO_IMAGE)
    if catalog.RUNNER in images:
        values["runner_image"] = catalog.RUNNER
    if emulated:
        values["host_network"] = True
    if options.next_kubelet:
        values["next_kubelet"] = catalog.NEXT_KUBELET
    if options.isolated:
        values["isolated"] = "all"
    for addon in addons.available(options, images):
        values |= addon.settings
    target.write_text(yaml.safe_dump(values))


def nfd_e2e_config(options: Options, os_release: Mapping[str, str]) -> dict[str, Any]:
    """Return what NFD should find on the lab's nodes. A whitelisted key that is not expected must be absent."""
    values = {
        f"{LABEL}cpu-hardware_multithreading": str(options.shape.has_smt).lower(),
        **{f"{LABEL}system-os_release.{key}": os_release[key] for key in RELEASE_KEYS if key in os_release},
    }
    if options.shape.numa_nodes > 1:
        values[f"{LABEL}memory-numa"] = "true"
    keys = [f"{LABEL}kernel-version.full"]
    workers = {
        "name": "lab",
        "nodeNameRegexp": "^worker-[0-9]+$",
        "expectedLabelValues": values,
        "expectedLabelKeys": keys,
        "expectedAnnotationKeys": [f"{ANNOTATION}feature-labels"],
    }
    return {
        "defaultFeatures": {
            "labelWhitelist": sorted({*values, *keys, f"{LABEL}memory-numa", f"{LABEL}memory-nv.present"}),
            "annotationWhitelist": [f"{ANNOTATION}feature-labels"],
            "nodes": [workers],
        }
    }
