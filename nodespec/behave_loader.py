"""Loads behave's configuration, steps and features, both the suite's and a user's, from any working folder."""

import io
import re
import shlex
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from behave.configuration import Configuration, read_configuration
from behave.exception import InvalidFileLocationError, InvalidFilenameError
from behave.runner_util import FeatureScenarioLocationCollector2, collect_feature_locations, load_step_modules
from behave.tag_expression.parser import TagExpressionError

from nodespec import ROOT
from nodespec.shared_names import share_names_with
from support.errors import BadInput
from support.run.behave_files import also_read, check_userdata, read_behave_files
from support.run.feature_file import FEATURES, read_feature, require_language
from support.run.user_files import step_folders
from support.settings import EMPTY

Config = Any  # behave's Configuration. behave has no type hints.
Feature = Any


def configure(arguments: Sequence[str]) -> Config:
    """Return behave's configuration for these arguments. A behave.ini in the working folder overrides the suite's."""
    config = _parse(arguments)
    if "" in arguments and "." in config.paths:  # That is how behave reads an empty path.
        raise BadInput("an argument is empty: give a feature file or folder, or leave it out")
    require_language(None if config.lang == "help" else config.lang, "--lang")
    require_language(config.lang_help, "--lang-help")
    config.paths = [_resolve(path) for path in config.paths] or [str(FEATURES)]
    return config


def userdata(arguments: Sequence[str]) -> dict[str, str]:
    """Return the settings from -D and behave.ini, for a command that reads no features."""
    return dict(_parse(arguments).userdata)


def _parse(arguments: Sequence[str]) -> Config:
    read_behave_files()  # Raises an error that names a broken file, which behave's own would not.
    try:
        with redirect_stderr(io.StringIO()) as complaint:
            config = Configuration(list(arguments), **read_configuration(str(ROOT / "behave.ini")))
    except SystemExit:  # behave's parser has printed its usage, and then what is wrong.
        cause = complaint.getvalue().partition("error: ")[2].strip()
        raise BadInput(f"{cause}{also_read()}. See `behave --help`") from None
    except re.error as error:
        raise BadInput(f"{error.pattern!r} is not a regular expression: {error}{also_read()}") from None
    except TagExpressionError as error:
        raise BadInput(f"--tags {EMPTY}" if "( )" in str(error) else f"{error}{also_read()}") from None
    except IndexError:  # behave looks past the last argument.
        raise BadInput("--color needs a value. See `behave --help`") from None
    except Exception as error:  # behave has an exception of its own for each kind of option.
        raise BadInput(f"{error}{also_read()}") from None
    check_userdata(config)
    return config


def load_steps(config: Config) -> None:
    """Load the suite's steps, and those that belong to the selected features. Call it only once in a process."""
    folders = {Path(location.filename).resolve().parent for location in _locations(config)}
    for folder in dict.fromkeys([FEATURES / "steps", *step_folders(sorted(folders))]):
        try:
            if folder != FEATURES / "steps":
                share_names_with(folder)
            load_step_modules([str(folder)])
        except Exception as error:
            raise BadInput(f"cannot load the steps in {folder}: {type(error).__name__}: {error}") from None


def read_features(config: Config) -> list[Feature]:
    """Return each feature once, with the scenarios that PATH:LINE leaves out marked as skipped."""
    by_file: dict[str, list[Any]] = {}
    for location in _locations(config):
        location.filename = str(Path(location.filename).absolute())
        by_file.setdefault(location.filename, []).append(location)
    features = []
    for filename, locations in by_file.items():
        collector = FeatureScenarioLocationCollector2(read_feature(filename, config.lang))
        for location in locations:
            collector.add_location(location)
        features.append(collector.build_feature())
    return features


def _resolve(path: str) -> str:
    """Return the path if it exists, or else the same path in the suite's tree, so that it works as in a checkout."""
    file = re.sub(r":\d+$", "", path.removeprefix("@"))
    if Path(file).exists():
        return path
    if (ROOT / file).exists():
        return str(ROOT / path)
    hint = f". To select by id, use --name {shlex.quote(path)}" if re.match(r"[A-Z]+-\d", path) else also_read("paths")
    raise BadInput(f"there is no feature file or folder {file}{hint}")


def _locations(config: Config) -> list[Any]:
    try:
        return [location for location in collect_feature_locations(config.paths) if not config.exclude(location)]
    except InvalidFilenameError as error:
        raise BadInput(f"{error} is neither a folder nor a .feature file") from None
    except (InvalidFileLocationError, OSError, UnicodeError) as error:
        raise BadInput(f"cannot read the features: {error}") from None
