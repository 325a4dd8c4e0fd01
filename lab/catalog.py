"""The official images that the lab looks for."""

NFD_VERSION = "v0.20.1"
LOCAL_PATH_VERSION = "v0.0.37"

BUSYBOX = "docker.io/library/busybox:1.37.0"
NFD = f"registry.k8s.io/nfd/node-feature-discovery:{NFD_VERSION}"
LOCAL_PATH = f"docker.io/rancher/local-path-provisioner:{LOCAL_PATH_VERSION}"
CSI_HOSTPATH = (
    "registry.k8s.io/sig-storage/hostpathplugin:v1.17.1",
    "registry.k8s.io/sig-storage/csi-provisioner:v5.3.0",
    "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.14.0",
)
VOLCANO = (
    "docker.io/volcanosh/vc-scheduler:v1.14.4",
    "docker.io/volcanosh/vc-controller-manager:v1.14.4",
)
OFFICIAL = (BUSYBOX, NFD, LOCAL_PATH, *CSI_HOSTPATH, *VOLCANO)
OPTIONAL = {"local-path": LOCAL_PATH, "nfd": NFD}  # What --without can leave out. Each takes minutes to build.

PAUSE = "localhost/nodespec/pause:1"
RUNNER = "localhost/nodespec/runner:1"  # What the Containerfile gives.
RT_TESTS = "localhost/nodespec/rt-tests:1"
DEVICES = "localhost/nodespec/devices:1"  # The lab's own device plugin and DRA driver, and what each offers:
DEVICE_RESOURCE, DEVICE_CLASS = "nodespec.test/nic", "nic.nodespec.test"
NEXT_KUBELET = "/usr/local/lib/next-kubelet"  # On a node.


def built_name(official: str) -> str:
    """Return the name of the lab's own build of an image, which cannot be mistaken for the official one."""
    return f"localhost/nodespec/{official.rpartition('/')[2]}"


def mirrored(official: str, registry: str | None) -> str:
    """Return the image's name with `registry`, if given, in place of its own registry."""
    return f"{registry}/{official.partition('/')[2]}" if registry else official
