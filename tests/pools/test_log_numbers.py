"""The numbers in a log, and what a limit makes of them."""

import pytest
from hamcrest import assert_that

from support.findings import Measurement
from support.workloads.log_matchers import Limit, has_line, numbers_within
from support.workloads.logs import Log

CYCLICTEST = """\
# /dev/cpu_dma_latency set to 0us
T: 0 (    7) P:95 I:1000 C:  60000 Min:      2 Act:    3 Avg:    3 Max:      14
T: 1 (    8) P:95 I:1500 C:  40000 Min:      2 Act:    3 Avg:    3 Max:1234567
"""
WITH_HISTOGRAM = """\
# Histogram
000000 000000\t000000
000002 000900\t000800\t001700
000019 000000\t000001
# Min Latencies: 00002 00002
# Max Latencies: 00002 00019
"""
OSLAT = """\
        Core:\t 4 5
    001 (us):\t 700 600
    032 (us):\t 0 1 (including overflows)
     Minimum:\t 1 1 (us)
     Maximum:\t 3 41 (us)
     Max-Min:\t 2 40 (us)
"""


def judged(text, limit="at most 20", label="Max:", **more):
    return numbers_within(label, Limit.of(limit), **more).judge(Log("p/app", "a", text))


@pytest.mark.parametrize(
    ("text", "limit", "worst"),
    [
        ("Min: 99 Max: 20 Avg: 99", "at most 20", "20"),
        ("Max: 3 17 5\r\nMax:4\r\n", "at most 20", "17"),
        ("Max: 3, 17.", "at most 20", "17"),
        ("Max: 1\nxMax: 99", "at most 20", "1"),
        ("Max: 14 on CPU 33", "at most 20 microseconds", "14 µs"),
        ("Max: 0.015ms\nMax: 900 ns", "at most 20 us", "15 µs"),
        ("Max: 14 (us)", "at most 20", "14 µs"),
        ("Max: 9.4 Gbits/sec\nMax: 9100 Mbits/sec", "at least 9 Gbits/sec", "9.1 Gbits/sec"),
        ("Max: 1,005", "at least 1000", "1005"),
        ("Max: -3", "at most 0", "-3"),
        ("Max: 1.5e1", "at most 20", "15"),
    ],
)
def test_it_passes_with_the_number_nearest_to_the_limit(text, limit, worst):
    judgement = judged(text, limit)
    assert not judgement.findings and [each.value for each in judgement.observed] == [worst]


@pytest.mark.parametrize(
    ("text", "limit", "complaint"),
    [
        (CYCLICTEST, "at most 20", "has 1234567 in"),
        ("Max: 3 21 22", "at most 20", 'has 22 in "Max: 3 21 22", and 2 of its 3 numbers'),
        ("Max: 1,005", "at most 20", "has 1005"),
        ("Max: 3ms", "at most 20 microseconds", "has 3000 µs"),
        ("Max: 3 ms", "at most 20 microseconds", "has 3000 µs"),
        ("Max: 900 Mbits/sec", "at least 9 Gbits/sec", "has 0.9 Gbits/sec"),
        ("", "at most 20", 'has no "Max:": it is empty'),
        ("max: 3\n", "at most 20", 'has no "Max:": it ends with "max: 3"'),
        ("Max: 3\nMax: n/a", "at most 20", 'something else than a number after "Max:": "Max: n/a"'),
        ("Max:\n3", "at most 20", "something else"),
        *(
            (f"Max: {odd}", "at most 20", "something else")
            for odd in ("3 nan", "0x1F", "1:30", "1,5", "1.2.3", "3 4:5")
        ),
        ("Max: 3GB", "at most 20 microseconds", "something else than a number in µs"),
        ("Max: 3ms\nMax: 9us", "at most 20", "has numbers in ms and µs, so give the limit a unit"),
        ("Max: 3k\nMax: 9", "at most 20", "so give the limit a unit"),
    ],
)
def test_it_fails(text, limit, complaint):
    assert complaint in "; ".join(map(str, judged(text, limit).findings))


@pytest.mark.parametrize("text", ["max=7", "max: 7", '{"max":7,"min":99}', '{"max": 7}', "(max 7) maximum 99"])
def test_a_label_needs_no_punctuation(text):
    assert judged(text, label="max").observed[0].value == "7"


def test_a_measurement_has_the_histogram_of_all_threads():
    (seen,) = judged(WITH_HISTOGRAM, "at most 20 microseconds", "Max Latencies:").observed
    assert seen.measurement == Measurement(19, "µs", most=20, histogram=((2, 1700), (19, 1)))
    (seen,) = judged(OSLAT, "at most 1 ms", "Maximum:").observed
    assert seen.measurement == Measurement(0.041, "ms", most=1, histogram=((0.001, 1300), (0.032, 1)))


def test_a_failure_asks_about_the_cpu_that_the_log_blames():
    matcher = numbers_within("Maximum:", Limit.of("at most 20"), lambda cpus: f"the time of {sorted(cpus)}")
    with pytest.raises(AssertionError, match=r"has 41 µs in .*\n\nthe time of \[5\]"):
        assert_that(Log("p/app", "a", OSLAT), matcher)


def test_a_secret_is_judged_and_not_quoted():
    matcher = has_line("have a password", lambda line: "hunter2" in line, wanted=False)
    (finding,) = matcher.judge(Log("p/app", "a", "login with hunter2\n", secrets={"hunter2"})).findings
    assert "login with" in finding.text and "hunter2" not in finding.text


def test_an_empty_log_proves_no_absence():
    matcher = has_line("have an error", lambda line: "error" in line, wanted=False)
    assert [bool(matcher.judge(Log("p/app", "a", text)).findings) for text in ("\n", "fine\n")] == [True, False]


@pytest.mark.parametrize(
    "matcher", [numbers_within("Max:", Limit.of("at most 20")), has_line("say so", lambda it: "99" in it, wanted=False)]
)
def test_of_a_log_that_is_not_whole_only_what_it_has_is_a_finding(matcher):
    assert matcher.judge(Log("p/app", "a", "")).findings
    assert not matcher.judge(Log("p/app", "a", "", lost="rotated")).findings
    assert matcher.judge(Log("p/app", "a", "Max: 99", lost="rotated")).findings
