from tests.bundles.conftest import command, environment, judge, nodespec  # noqa: F401
