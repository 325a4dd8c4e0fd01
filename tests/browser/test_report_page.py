from collections.abc import Callable
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect

from support.cpu.picture import CpuMap
from support.report.files import load, save
from support.report.model import Report
from tests.report.builders import SAMPLE, fleet, latency, observing, report, result, saying_everywhere

Show = Callable[[Report], None]


@pytest.fixture
def show(page: Page, tmp_path: Path) -> Show:
    def open_report(given: Report) -> None:
        save(given, tmp_path)
        page.goto((tmp_path / "report.html").as_uri())

    return open_report


def listed(page: Page) -> list[str]:
    return page.locator(".scenario:visible > summary .id").all_inner_texts()


def overflows(page: Page) -> bool:
    return page.locator("html").evaluate("root => root.scrollWidth > root.clientWidth") is True


def test_filters_combine(page: Page, show: Show) -> None:
    show(load(SAMPLE))
    page.get_by_label("Tag", exact=True).select_option("core")
    assert listed(page) == ["CPU-08", "NFD-01"]
    page.get_by_label("Outcome").select_option("passed")
    assert listed(page) == ["NFD-01"]
    expect(page.get_by_role("heading", name="Whole physical cores")).to_be_hidden()
    expect(page.locator("output")).to_have_text("Showing 1 of 6")


def test_search_looks_in_nodes_and_reasons(page: Page, show: Show) -> None:
    show(load(SAMPLE))
    page.get_by_label("Search").fill("Worker-2 pulled")
    assert listed(page) == ["NFD-02"]


def test_a_failure_opens_to_its_reason_picture_and_evidence(page: Page, show: Show) -> None:
    show(load(SAMPLE))
    failure = page.locator(".scenario.failed")
    expect(failure.locator(".reason")).to_be_hidden()
    failure.get_by_text("4 CPUs are whole cores").click()
    expect(failure.locator(".reason")).to_be_visible()
    expect(failure.locator(".reason")).to_contain_text("CPU 5 shares a core with CPU 4")
    expect(failure.get_by_title("CPU 5: app")).to_have_text("5A")
    failure.get_by_text("cgroup.txt").click()
    expect(failure.get_by_text("cpuset.cpus.effective 1-3,5")).to_be_visible()


def test_a_link_reaches_a_failure_that_a_filter_hides(page: Page, show: Show) -> None:
    show(load(SAMPLE))
    page.get_by_label("Outcome").select_option("passed")
    page.locator("#attention").get_by_role("link", name="CPU-07 [4]").click()
    expect(page.locator(".scenario.failed .reason")).to_be_in_viewport()


def test_printing_opens_each_scenario_and_closes_it_again(page: Page, show: Show) -> None:
    show(load(SAMPLE))
    page.evaluate("addEventListener('beforeprint', () => window.printed = document.querySelectorAll('[open]').length)")
    page.pdf()
    assert page.evaluate("window.printed") == 6
    expect(page.locator("[open]")).to_have_count(0)


def test_markup_from_the_cluster_stays_text(page: Page, show: Show) -> None:
    text = "\"'></title></style></svg></pre></script><img src=x><script>document.title='ran'</script>{{ 7*7 }}&amp;"
    show(saying_everywhere(text))
    page.get_by_label("Tag", exact=True).select_option(f"{text}!")
    page.get_by_role("button", name="Open all").click()
    assert page.locator(".reason").inner_text() == text
    assert page.title().endswith(text)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


@pytest.mark.parametrize(
    "cores",
    [
        pytest.param({0: [[cpu, cpu + 128] for cpu in range(128)]}, id="256 CPUs"),
        pytest.param({0: [[0], [1]], 1: [[2], [3]]}, id="no SMT"),
        pytest.param({0: [[0, 1], [2, 3], [4], [5]]}, id="hybrid"),
        pytest.param({0: [[0, 1]], 1: []}, id="NUMA node without CPUs"),
    ],
)
def test_the_picture_shows_every_cpu(page: Page, show: Show, cores: dict[int, list[list[int]]]) -> None:
    show(report(result(node="n" * 253, cpu_map=CpuMap(cores=cores, reserved=[0], holders={"app": [1]}))))
    page.get_by_role("button", name="Open all").click()
    drawn = [
        [core.count(".") + core.count("R") + core.count("A") for core in numa.locator(".core").all_inner_texts()]
        for numa in page.locator(".numa:visible").all()
    ]
    assert drawn == [[len(core) for core in numa] for numa in cores.values()]
    assert not overflows(page)


def test_the_page_fits_a_narrow_window(page: Page, show: Show) -> None:
    page.set_viewport_size({"width": 420, "height": 800})
    show(load(SAMPLE))
    page.get_by_role("button", name="Open all").click()
    assert not overflows(page)


def test_a_fleet_is_grouped_and_its_odd_one_named(page: Page, show: Show) -> None:
    show(fleet("passed", "passed", "failed", "passed"))
    expect(page.locator(".nodes")).to_contain_text("4 nodes alike")
    expect(page.locator(".scenario .node")).to_have_text(["3 nodes", "worker-3"])
    expect(page.locator(".scenario.failed .odd")).to_be_visible()


def test_an_empty_run_says_so(page: Page, show: Show) -> None:
    show(report())
    expect(page.locator("#verdict")).to_have_text("NOTHING RAN")


def test_a_failure_opens_where_scripts_are_forbidden(browser: Browser, tmp_path: Path) -> None:
    save(load(SAMPLE), tmp_path)
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        page.locator(".scenario.failed > summary").click()
        assert page.locator(".scenario.failed .reason").is_visible()
        assert page.locator("#filters").is_hidden()


def test_it_opens_with_the_criteria_and_ends_with_the_timings(page: Page, show: Show) -> None:
    show(observing(latency(14), latency(41), latency(14)))
    sections = [each.get_attribute("id") for each in page.locator("main > section").all()]
    assert (sections[0], sections[-1]) == ("criteria", "timings")
    expect(page.locator(".sheet .column")).to_have_text(["worker-1", "worker-2", "worker-3"])
    expect(page.locator(".sheet .cell")).to_have_text(["✓ passed", "✕ failed", "✓ passed"])
    expect(page.locator(".observed .value")).to_have_text(["✕ 41 µs", "14 µs"])
    expect(page.locator(".observed .where")).to_have_text(["worker-2", "worker-1, worker-3"])


def test_one_sample_in_a_million_shows_in_the_histogram(page: Page, show: Show) -> None:
    show(observing(latency(41)))
    late, limit = (page.locator(each).bounding_box() for each in (".bucket.past", ".limit"))
    assert late and limit and late["height"] > 5 and late["x"] > limit["x"]
    expect(page.locator(".histogram figcaption")).to_contain_text("in 904,101 samples, 1 past the limit")


@pytest.mark.parametrize(("count", "name"), [(1, "n" * 250), (12, "long-name." * 9)])
def test_paper_cuts_off_nothing_and_has_what_a_filter_hides(page: Page, show: Show, count: int, name: str) -> None:
    results = [
        result(
            "failed" if number >> bit & 1 else "passed", id=f"OWN-{bit}", node=f"{name}{number}", observed=[latency(9)]
        )
        for bit in range(4)
        for number in range(count)
    ]
    show(report(*results))
    page.get_by_label("Search").fill("nothing has this")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, within the margins.
    page.emulate_media(media="print")
    assert page.locator(".scenario .source:visible").count() == page.locator(".scenario").count()
    expect(page.locator(".signature").first).to_have_text("Tested byNameDateSignature")
    cut = "all => all.filter(it => it.clientWidth && it.scrollWidth > it.clientWidth + 1).map(it => it.className)"
    assert page.locator("html, body *:not(svg *)").evaluate_all(cut) == []
