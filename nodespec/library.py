"""behave's configuration, steps and features, found from any folder: ours, and a team's own."""

import configparser
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from behave.configuration import Configuration, read_configuration
from behave.exception import ConfigError, InvalidFileLocationError, InvalidFilenameError
from behave.parser import ParserError
from behave.runner_util import collect_feature_locations, load_step_modules, parse_features
from behave.tag_expression.parser import TagExpressionError

from nodespec import ROOT
from support.errors import BadInput

FEATURES = ROOT / "features"
Config = Any  # behave's, which has no types.
Feature = Any


def configure(arguments: Sequence[str]) -> Config:
    """A behave.ini in the working folder goes before ours."""
    try:
        with redirect_stderr(io.StringIO()) as complaint:
            config = Configuration(list(arguments), **read_configuration(str(ROOT / "behave.ini")))
    except SystemExit:  # behave's parser has printed its usage, and then what is wrong.
        raise BadInput(f"{complaint.getvalue().partition('error: ')[2].strip()}. See `behave --help`") from None
    except (ConfigError, TagExpressionError, configparser.Error) as error:
        raise BadInput(str(error)) from None
    except re.error as error:
        raise BadInput(f"{error.pattern!r} is not a regular expression: {error}") from None
    config.paths = [_resolve(path) for path in config.paths] or [str(FEATURES)]
    return config


def load_steps(config: Config) -> None:
    """Once in a process."""
    folders = {Path(location.filename).resolve().parent for location in _locations(config)}
    for folder in dict.fromkeys([FEATURES / "steps", *_step_folders(sorted(folders))]):
        try:
            load_step_modules([str(folder)])
        except Exception as error:
            raise BadInput(f"cannot load the steps in {folder}: {type(error).__name__}: {error}") from None


def read_features(config: Config) -> list[Feature]:
    # behave parses a file again, and so would run it again, unless its locations are adjacent.
    by_file: dict[str, list[Any]] = {}
    for location in _locations(config):
        location.filename = str(Path(location.filename).absolute())
        by_file.setdefault(location.filename, []).append(location)
    try:
        return list(parse_features([each for same in by_file.values() for each in same], language=config.lang))
    except (ParserError, UnicodeError, OSError) as error:
        raise BadInput(" ".join(str(error).split())) from None


def _resolve(path: str) -> str:
    """A path that is not in the working folder may name one of our features, as it does in a checkout."""
    file = re.sub(r":\d+$", "", path.removeprefix("@"))
    if Path(file).exists():
        return path
    if (ROOT / file).exists():
        return str(ROOT / path)
    raise BadInput(f"there is no feature file or folder {file}")


def _locations(config: Config) -> list[Any]:
    try:
        return [location for location in collect_feature_locations(config.paths) if not config.exclude(location)]
    except InvalidFilenameError as error:
        raise BadInput(f"{error} is neither a folder nor a .feature file") from None
    except (InvalidFileLocationError, OSError) as error:
        raise BadInput(f"cannot read the features: {error}") from None


def _step_folders(feature_folders: Iterable[Path]) -> Iterable[Path]:
    """As behave has it: the nearest steps/ at or above a feature."""
    for folder in feature_folders:
        yield from [place / "steps" for place in (folder, *folder.parents) if (place / "steps").is_dir()][:1]
