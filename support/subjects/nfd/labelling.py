"""The NFD objects that a scenario creates, and the assertions on what they do to its nodes."""

from collections.abc import Iterable, Mapping
from functools import partial

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support.deadlines import Wait
from support.earlier_steps import missing_step
from support.engine.evidence import as_yaml
from support.engine.world import ScenarioFixture, World
from support.errors import NotRun, SuiteError
from support.kube.kinds import NAMESPACE, NODE, Object, name_of
from support.kube.nfd_keys import FEATURE, TAINTS, is_labelled, listed
from support.kube.nfd_metadata import NodeMetadata, key_of, metadata_of
from support.node.record import record_change
from support.subjects.nfd import rules
from support.subjects.nfd.installation import Installation
from support.subjects.nfd.kinds import FEATURE_RULE, NODE_FEATURE
from support.subjects.nfd.matchers import bears_none_of, has_gained_exactly, has_labels, is_as_before
from support.subjects.nfd.rules import Row
from support.subjects.nfd.workers import Workers, marker
from support.vocabulary import Context

WITNESS = f"{FEATURE}/nodespec-witness"
METADATA = ("label", "annotation")


class Labelling(ScenarioFixture):
    """A scenario's rules and third-party features, and its nodes' metadata from before NFD acted on them."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.target = world.target
        nodes = [self.cluster.refresh(target.node) for target in world.targets]
        self.before = {name_of(node): metadata_of(node) for node in nodes}
        # A master removes a taint before it updates its taints annotation, so the annotation may list stale ones.
        self.taints_of_other_rules = self.before[self.target.name]["taint"] & frozenset(listed(nodes[0], TAINTS))
        self.objects: list[Object] = []  # Rule objects and third parties' features, oldest first.
        self.gained: dict[str, frozenset[str]] = {}  # What the latest Then found, by aspect.
        self.seen: Object = self.target.node
        self._stem = self.workspace.name("nodespec")
        self._taint_keys: list[str] = []
        self._own_keys: set[str] = set()  # Every key that the scenario has asked NFD to set, or has seen it set.
        for target in world.targets:
            world.attachments[f"node-{target.name}.yaml"] = partial(as_yaml, self.cluster, target.node)
        world.attachments["nodefeatures.yaml"] = self._published
        world.afterwards(self._await_undoing)

    @classmethod
    def begun(cls, context: Context) -> "Labelling":
        """Return the fixture, which an earlier step must have created. A new one would compare the node with itself."""
        if cls not in context.world.fixtures:
            raise missing_step("given NFD anything to do", "a rule object says:")
        return cls.of(context)

    def those(self, aspect: str) -> frozenset[str]:
        """Return what the latest Then about this aspect saw the node gain."""
        if not self.gained.get(aspect):
            raise missing_step(f"seen the node gain a {aspect}", "the node has gained exactly:")
        return self.gained[aspect]

    @property
    def workers(self) -> Workers:
        """The scenario's workers. Reaching them through this fixture ensures that the nodes are read first."""
        return Workers.of(self.world)

    def add_rules(self, rows: list[Row]) -> None:
        # A master runs rule objects in the order of their names.
        name = f"{self._stem}-{len(self.world.made):02}"
        self.objects.append(self.world.create(FEATURE_RULE.manifest(name, spec=self._spec(rows))))

    def edit_rules(self, rows: list[Row]) -> None:
        if not (made := [each for each in self.objects if each["kind"] == FEATURE_RULE.name]):
            raise missing_step("made a rule object", "a rule object says:")
        self.cluster.patch(made[-1], {"spec": self._spec(rows)})

    def add_third_party(self, texts: Iterable[str], elsewhere: bool = False, name: str | None = None) -> None:
        """Create a NodeFeature that asks for these labels, in a new namespace if `elsewhere`.

        If `name` is given, the object's name ends with it.
        """
        namespace = self.world.create(NAMESPACE.manifest(self.workspace.name("nodespec"))) if elsewhere else None
        labels = dict(map(rules.pair, texts))
        self._own_keys.update(labels)
        manifest = self.features_for(self.target.name, labels, name_of(namespace) if namespace else None)
        if name:
            manifest["metadata"]["name"] = f"{self._stem}-{name}"
        self.objects.append(self.world.create(manifest))

    def features_for(self, node: str, labels: dict[str, str], namespace: str | None = None) -> Object:
        """Return the manifest of a third party's NodeFeature that asks for these labels on the node."""
        metadata = {
            "namespace": namespace or self.workspace.namespace,
            "labels": {"nfd.node.kubernetes.io/node-name": node},
        }
        return NODE_FEATURE.manifest(self.workspace.name("third-party"), metadata=metadata, spec={"labels": labels})

    def delete_newest(self) -> None:
        if not self.objects:
            raise missing_step("made an object to delete", "a rule object says:")
        self.world.delete(self.objects.pop())

    def expect(self, matcher: Matcher[Object], node: Object | None = None) -> None:
        """Wait for the node to match, and assert that it does. The default is the target node."""
        self.seen = self.cluster.expect(node or self.target.node, matcher)

    def await_labels(self, node: Object) -> Object:
        """Return the node once a master has labelled it, or as it is when the wait times out.

        A master sets all of a worker's labels in one request, so there is no need to wait longer.
        """
        return self.cluster.until(node, is_labelled, Wait.REACTION)

    def expect_all_gains(self, wanted: Mapping[str, frozenset[str]]) -> None:
        """Assert that the node has gained exactly what is wanted in each aspect, such as labels or taints.

        An aspect that should gain nothing is checked only once the master is known to have acted.
        """
        for aspect, texts in sorted(wanted.items(), key=lambda item: not item[1]):
            # A master sets labels and annotations in one request, so a gain in one is proof for the other.
            proven = aspect in METADATA and any(wanted.get(other) for other in METADATA)
            if not texts and not proven:
                self.await_full_pass()
            self.expect_gains(aspect, texts)

    def expect_gains(self, aspect: str, texts: frozenset[str]) -> None:
        """Assert that the target node has gained exactly these items in one aspect, and that no other node has them."""
        before = self.before[self.target.name]
        if had := before[aspect] & texts:
            raise NotRun(f"{self.target.name} had the {aspect} {min(had)} before the scenario, so it cannot gain it")
        self._own_keys.update(map(key_of, texts))
        matcher = has_gained_exactly(before, {aspect: texts}, self._own_keys)
        if texts and self.gained.get(aspect) == texts and matcher.matches(self.cluster.refresh(self.target.node)):
            self.await_full_pass()  # The node already matched, and the master may not have seen the latest step yet.
        self.expect(matcher)
        self.gained[aspect] = texts
        if texts:
            self._expect_only_here(aspect, texts)

    def expect_as_before(self) -> None:
        """Assert that the node's metadata is as it was at the start.

        If no step has seen it change, first wait for proof that the master has acted.
        """
        if not any(self.gained.values()):
            self.await_full_pass()
        self.expect(is_as_before(self.before[self.target.name], self._own_keys))
        self.gained = {}

    def _expect_only_here(self, aspect: str, texts: frozenset[str]) -> None:
        nodes = (node for node in self.cluster.each(NODE) if name_of(node) != self.target.name)
        if others := [NodeMetadata(name_of(node), {aspect: metadata_of(node)[aspect] & texts}) for node in nodes]:
            assert_that(others, bears_none_of(aspect, texts))
        else:
            self.world.note("The cluster has no other node that could have gained the same.")

    def await_full_pass(self) -> None:
        """Wait until the master has acted on all earlier changes, by having it set and then remove a witness label."""
        self.workers.require_fake_features()
        Installation.of(self.world.run).require_output("label", WITNESS)
        self.add_rules([{"label": f"{WITNESS}=true"}])
        self.expect(has_labels({WITNESS: "true"}, "a rule that shows the master at work"))
        self.delete_newest()
        self.expect(has_labels({WITNESS: None}, "the deletion of a rule that showed the master at work"))

    def alter_label(self) -> None:
        key = key_of(min(self.those("label")))
        self.cluster.patch(self.target.node, {"metadata": {"labels": {key: "altered"}}})

    def history(self) -> list[Object]:
        """Return every version of the node since the latest Then. Raises SuiteError if some are no longer available."""
        since = self.seen["metadata"]["resourceVersion"]
        self.await_full_pass()
        query = {"fieldSelector": f"metadata.name={self.target.name}", "resourceVersion": since}
        versions = []
        for _, node in self.cluster.changes(NODE, None, query, self.cluster.seconds(Wait.REQUEST)):
            versions.append(node)
            if node["metadata"]["resourceVersion"] == self.seen["metadata"]["resourceVersion"]:
                return versions
        raise SuiteError(f"the API server no longer has every change to {self.target.name}, so a gap could go unseen")

    def _published(self) -> str:
        found = self.cluster.each(NODE_FEATURE, self.workspace.namespace)
        return "---\n".join(as_yaml(self.cluster, each) for each in found)

    def _spec(self, rows: list[Row]) -> Object:
        made = [rules.rule(number, row, marker(self.target)) for number, row in enumerate(rows, 1)]
        self._own_keys.update(key for row in rows for _, key in rules.outputs(row))
        if keys := [taint["key"] for rule in made for taint in rule.get("taints", [])]:
            self._taint_keys += keys
            record_change(self.cluster, self.target.node, self.workspace.id, taints=self._taint_keys)
        return {"rules": made}

    def _await_undoing(self) -> None:
        for target in self.world.targets:
            self.expect(is_as_before(self.before[target.name], self._own_keys), target.node)
