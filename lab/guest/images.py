"""Gathers the lab's images. Each comes from a user's archive, or else from a pull, or else from a build."""

from dataclasses import dataclass
from pathlib import Path

from lab import catalog
from lab.build import archives, pull, recipes, runner
from lab.build.debian import Debian
from lab.guest import isolation
from lab.options import Options
from support.cpu.cpulist import format_list


@dataclass(frozen=True)
class Images:
    """The archives to load on the nodes, and the names of the images in them."""

    archives: list[Path]
    names: dict[str, str]  # official name -> name on the nodes, for each image that the lab has


def gather(options: Options, debian: Debian) -> Images:
    files = archives.in_folder(options.images)
    left_out = {catalog.OPTIONAL[part] for part in options.without}
    if options.pull:
        missing = [name for name in catalog.OFFICIAL if name not in {*files, *left_out}]
        files |= {name: pull.archive(name, options.registry) for name in missing}
    names = {name: name for name in files}
    for official, build in recipes.RECIPES.items():
        if official not in {*names, *left_out}:
            names[official] = catalog.built_name(official)
            if names[official] not in files:
                files[names[official]] = build(debian)
    if catalog.PAUSE not in files:
        files[catalog.PAUSE] = recipes.pause(debian)
    if options.devices:
        files[catalog.DEVICES], names[catalog.DEVICES] = recipes.devices(), catalog.DEVICES
    if options.rt_tests:
        files[catalog.RT_TESTS] = recipes.rt_tests(debian, options.system)
    if options.runner:
        files[catalog.RUNNER], names[catalog.RUNNER] = runner.image(), catalog.RUNNER
    if options.isolated:
        name = isolation.SANDBOX_IMAGE
        files[name] = recipes.pause(debian, name, format_list(isolation.reserved(options)))
    return Images(list(dict.fromkeys(files.values())), names)
