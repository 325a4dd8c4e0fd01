import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.cpu.cpulist import counted, format_list, named, parse_list

SETS = st.frozensets(st.integers(0, 40))
CANONICAL = [("", []), ("0", [0]), ("2-3", [2, 3]), ("0,4-6,9-11,4095", [0, 4, 5, 6, 9, 10, 11, 4095])]


@pytest.mark.parametrize(("text", "cpus"), CANONICAL)
def test_the_kernels_form_reads_and_writes(text, cpus):
    assert parse_list(text) == set(cpus)
    assert format_list(reversed(cpus)) == text


@pytest.mark.parametrize(
    ("text", "cpus"), [("\n", set()), ("\t0-1\n", {0, 1}), ("7, 1", {1, 7}), ("3-3", {3}), ("0-2,1-3", {0, 1, 2, 3})]
)
def test_looser_forms_read_too(text, cpus):
    assert parse_list(text) == cpus


@pytest.mark.parametrize("text", ["3-1", "1-0", "-1", "1-", "1,,2", "1,", "1 2", "1-2-3", "ff", "0-7:2/4"])
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="is not a CPU list"):
        parse_list(text)


@given(SETS)
def test_a_set_survives_writing_and_reading(cpus):
    assert parse_list(format_list(cpus)) == cpus


@given(SETS.filter(bool))
def test_a_list_has_one_part_for_each_run(cpus):
    assert len(format_list(cpus).split(",")) == sum(cpu - 1 not in cpus for cpu in cpus)


def test_wording_follows_the_count():
    assert [named(frozenset(cpus)) for cpus in ([], [0], [2, 3, 5])] == ["no CPU", "CPU 0", "CPUs 2-3,5"]
    assert [counted(0), counted(1), counted(2, "core")] == ["0 CPUs", "1 CPU", "2 cores"]
