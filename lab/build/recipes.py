"""The images that the lab can build when it has no official one, and gVisor's shim."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lab import cache, catalog, paths
from lab.build import archives, gobuild
from lab.build.debian import LIBRARIES, LOADER, SUITES, Debian, bootstrap
from lab.build.tarball import Entry, Folder, Link, Tree
from lab.commands import run
from lab.progress import step

NFD_MODULE = "sigs.k8s.io/node-feature-discovery"
NFD_PROGRAMS = ("nfd-master", "nfd-worker", "nfd-topology-updater", "nfd-gc")
SEARCH_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
RT_TESTS = (
    "usr/bin/cyclictest",
    "usr/bin/oslat",
    *(f"usr/lib/x86_64-linux-gnu/lib{it}" for it in ("numa.so.1", "m.so.6")),
)
GO_ENVIRONMENT = [SEARCH_PATH, "GOMAXPROCS=2", "GOGC=400"]  # Under emulation, all threads share one real CPU.


def busybox_program(debian: Debian) -> dict[str, Path]:
    """Return busybox and the libraries that it loads, by their paths in a root file system."""
    return {
        "bin/busybox": debian.folder / "busybox",
        f"lib64/{LOADER}": debian.folder / LOADER,
        **{f"lib/{name}": debian.folder / name for name in LIBRARIES},
    }


def pause(debian: Debian, name: str = catalog.PAUSE, cpus: str = "") -> Path:
    """Return the sandbox image. With a list of `cpus` it confines itself to those, which containerd cannot do."""
    # A shell that waits also reaps the orphans of a pod that shares its process namespace.
    script = "trap exit TERM INT; while :; do sleep 86400 & wait; done"
    command = [*(["taskset", "-c", cpus] if cpus else []), "sh", "-c", script]
    return _image(name, _busybox_tree(debian), Entrypoint=command, User="65535:65535")


def busybox(debian: Debian) -> Path:
    return _image(catalog.built_name(catalog.BUSYBOX), _busybox_tree(debian), Cmd=["sh"])


def nfd_variables(version: str) -> dict[str, str]:
    """Return the linker variables that make NFD's programs behave like those of the official image."""
    return {f"{NFD_MODULE}/pkg/version.version": version, f"{NFD_MODULE}/pkg/utils/hostpath.pathPrefix": "/host-"}


def nfd(_debian: Debian) -> Path:
    packages = [f"{NFD_MODULE}/cmd/{name}" for name in NFD_PROGRAMS]
    folder = gobuild.programs("node-feature-discovery", packages, nfd_variables(catalog.NFD_VERSION))
    tree = {f"usr/bin/{name}": folder / name for name in NFD_PROGRAMS}
    return _image(catalog.built_name(catalog.NFD), tree, User="65534:65534", Env=GO_ENVIRONMENT)


def local_path(_debian: Debian) -> Path:
    name = "local-path-provisioner"
    folder = gobuild.programs(name, [f"github.com/rancher/{name}"], {"main.VERSION": catalog.LOCAL_PATH_VERSION})
    tree = {f"usr/bin/{name}": folder / name}
    return _image(catalog.built_name(catalog.LOCAL_PATH), tree, Cmd=[name], Env=GO_ENVIRONMENT)


def devices() -> Path:
    folder = gobuild.programs("devices", ["."], {}, paths.PACKAGE / "devices")
    return _image(catalog.DEVICES, {"usr/bin/devices": folder / "devices"}, Cmd=["devices"], Env=GO_ENVIRONMENT)


def gvisor_shim() -> Path:
    """Return the shim through which containerd runs gVisor. Debian packages only runsc itself."""
    return gobuild.programs("gvisor-shim", ["gvisor.dev/gvisor/shim"], {}, paths.PACKAGE / "gvisor") / "shim"


def rt_tests(debian: Debian, system: str) -> Path:
    suite = SUITES[system]
    folder = cache.folder("rt-tests", [suite, RT_TESTS], partial(_unpack_rt_tests, suite))
    return _image(catalog.RT_TESTS, _busybox_tree(debian) | {it: folder / Path(it).name for it in RT_TESTS}, Cmd=["sh"])


def _unpack_rt_tests(suite: str, target: Path) -> None:
    with step("fetching Debian's rt-tests"):
        bootstrap(suite, ["rt-tests"], target / "tree", variant="extract")
    for path in RT_TESTS:
        shutil.copy(target / "tree" / path, target)
    shutil.rmtree(target / "tree")


RECIPES: dict[str, Callable[[Debian], Path]] = {
    catalog.BUSYBOX: busybox,
    catalog.NFD: nfd,
    catalog.LOCAL_PATH: local_path,
}


def _busybox_tree(debian: Debian) -> dict[str, Entry]:
    applets = run([*debian.command("busybox"), "--list"], failure="cannot run the nodes' busybox").split()
    return {
        **{f"bin/{name}": Link("busybox") for name in applets},
        **busybox_program(debian),
        "etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/home:/bin/false\n",
        "etc/group": "root:x:0:\nnobody:x:65534:\n",
        "usr/bin/env": Link("/bin/env"),
        "home": Folder(),
        "root": Folder(0o700),
        "tmp": Folder(0o1777),
        "var": Folder(),
    }


def _image(name: str, tree: Tree, **settings: object) -> Path:
    config = {"Env": [SEARCH_PATH], **settings}
    # Every Path in a tree lies in a cache entry, whose name already stands for its contents.
    inputs = [name, {place: repr(entry) for place, entry in tree.items()}, config]
    entry = cache.folder("image", inputs, lambda to: archives.write(to / "image.tar", name, tree, config))
    return entry / "image.tar"
