"""The settings that a node's kubelet starts with."""

from typing import Any

import yaml

from lab import paths
from lab.options import Options
from support.kube.patches import merge_patch


def settings(options: Options) -> dict[str, Any]:
    starting = yaml.safe_load((paths.PACKAGE / "node" / "kubelet.yaml").read_text())
    starting["cgroupDriver"] = options.cgroup_driver
    if options.feature_gates:
        starting["featureGates"] = options.feature_gates
    # An empty evictionHard turns off the thresholds that a kubelet has without the key.
    return merge_patch(starting, options.kubelet_config, keep_empty=True)
