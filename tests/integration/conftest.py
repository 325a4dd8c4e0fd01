from tests.onlab.fixtures import lab, nothing_changes  # noqa: F401
