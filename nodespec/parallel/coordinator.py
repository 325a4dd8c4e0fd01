"""Coordinates `--jobs` and `--each-node`: a run for each node, then a last run with all nodes, then one verdict."""

from collections import Counter

from nodespec.behave_loader import Config
from nodespec.jobs import Job, job_of
from nodespec.journal import Journal
from nodespec.parallel.job_queues import EachNode, Shared, Together
from nodespec.parallel.results import ResultCollector
from nodespec.parallel.worker_pool import WorkerPool
from support.cluster.pulls import bad_input_of
from support.kube.nodes import kind_of_node, ready_condition, taints_of
from support.node.target import TargetNode
from support.report.merging import UNREACHED, merge
from support.report.model import Report, Result
from support.run.hooks import be_patient, handle_signals
from support.run.launch import Invocation, check_input
from support.run.provenance import provenance_of
from support.run.selection import Scenario
from support.run.session import Session, open_run
from support.vocabulary import needs_of


def run(
    config: Config,
    behave_arguments: list[str],
    selected: list[Scenario],
    at_a_time: int,
    each_node: bool,
    journal: Journal,
    invocation: Invocation,
) -> int:
    settings = check_input(config.userdata)
    session = Session(open_run(settings, passive=True, run_id=invocation.run_id))
    session.provenance = provenance_of(config, selected, session.run.workspace)
    session.selection = [needs_of(scenario) for scenario in selected]
    jobs = [job_of(scenario) for scenario in selected]
    nodes = [target.name for target in _best_first(session.run.targets)]
    collector = ResultCollector(selected, _expected(jobs, nodes if each_node else []), journal.add)
    for result in journal.begin(session):
        collector.take_over(result)
        session.take_over(result)
    awaited = {location for location, _ in collector.awaited}
    jobs = [job for job in jobs if job.location in awaited]
    queue = (
        EachNode(jobs, nodes, collector.awaited)
        if each_node
        else Shared(jobs, nodes[:at_a_time], spare=len(nodes) > at_a_time)
    )
    pool = WorkerPool(session.run, behave_arguments, collector, config.stop)
    handle_signals(pool.interrupt)
    try:
        pool.work_off(queue, at_a_time)
        pool.work_off(Together(queue.later), 1)
    finally:
        handle_signals(be_patient)
        pool.dismiss()
    report = journal.close(_report(session, collector, pool.stopped), not (pool.stopped or collector.problems))
    bad_input = bad_input_of((each.bad_input for each in collector.runs), report.images)
    return invocation.conclude(report, settings, config.userdata, bad_input)


def _best_first(targets: list[TargetNode]) -> list[TargetNode]:
    """Sort the nodes by which should get a worker first, for when there are fewer workers than nodes.

    Ready, disposable and untainted nodes come first, since they can run the most. Among equals, kinds of node
    alternate.
    """
    seen: Counter[str] = Counter()

    def rank(target: TargetNode) -> tuple[bool, bool, bool, int]:
        seen[kind := kind_of_node(target.node)] += 1
        return not ready_condition(target.node), not target.disposable, bool(taints_of(target.node)), seen[kind]

    return sorted(targets, key=rank)


def _expected(jobs: list[Job], each_of: list[str]) -> list[tuple[str, str | None]]:
    return [(job.location, node) for job in jobs for node in (each_of if each_of and job.least_nodes == 1 else [None])]


def _report(session: Session, collector: ResultCollector, stopped: str | None) -> Report:
    session.tested.update(*(each.tested for each in collector.runs))
    whole = session.report()
    whole.scenarios = collector.results(stopped or UNREACHED)
    whole.problems, whole.untested = collector.problems, session.untested()
    whole.unjudged = dict.fromkeys(_idle(whole.scenarios), "could run none of the scenarios") | whole.unjudged
    return merge(whole, (each.report for each in collector.runs))


def _idle(results: list[Result]) -> set[str]:
    """Return the nodes that ran none of the scenarios that they were to run. Nothing to audit is an answer, though."""
    refused = {each.node for each in results if each.node and not each.own and "audit" not in each.tags}
    return refused - {each.node for each in results if each.outcome != "not-run"}
