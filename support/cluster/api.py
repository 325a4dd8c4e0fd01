"""Requests to the API server, with deadlines, paging, watches, and retries during an outage."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from hamcrest import assert_that
from hamcrest.core.matcher import Matcher

from support import progress, redaction
from support.cluster.client.connection import RETRYABLE_STATUSES, Connection, is_web_page, web_page_complaint
from support.cluster.client.transport import TRANSPORT_ERRORS, root_cause
from support.deadlines import Wait, attempts, eventually
from support.errors import BadInput, SuiteError
from support.kube.kinds import NODE, POD, Kind, Object, known_kind, name_of
from support.stopwatch import Stopwatch
from support.userfile import suggestion

T = TypeVar("T")
VERSION = "/version"
PAGE = 500
WATCH_SECONDS = 30


class ApiError(SuiteError):
    """The API server refused a request. Status 0 means that it gave no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class UnknownKind(SuiteError):
    """The cluster does not serve an object's kind."""


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    """Like `suppress`, for an ApiError with one of these HTTP statuses."""
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


class Cluster:
    """A client for one cluster's API server."""

    def __init__(self, connection: Connection, timeout_scale: float = 1) -> None:
        self.connection = connection
        self.stopwatch = Stopwatch()
        # Called before each attempt of a request that is not a GET. It can raise to stop the request.
        self.before_write: Callable[[], None] = lambda: None
        connection.after_login = lambda: self.before_write()
        self.secrets: set[str] = set()  # The values of each Secret and `env` that it has been asked to create.
        self._discovered: dict[tuple[str, str], Kind] = {}
        self._scale = timeout_scale
        self._skew = timedelta()
        self._trouble: tuple[float, ApiError] | None = None  # The latest failure that a request met, and when.
        self.version = self._greet()

    def announce(self) -> None:
        """Say which cluster this is, so that the user can stop a command that has the wrong one."""
        progress.say(f"Context {self.connection.context}, server {self.connection.server} ({self.version})")

    def now(self) -> datetime:
        """Return the time on the API server's clock, to within a second. Runs on all machines share only this clock."""
        return datetime.now(UTC) + self._skew

    def seconds(self, wait: Wait) -> float:
        """Return the deadline for this kind of wait, multiplied by the timeout scale."""
        return wait.seconds * self._scale

    def timing(self, wait: Wait) -> AbstractContextManager[None]:
        return self.stopwatch.timing(wait.activity)

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: dict[str, Any] | None = None,
        retry_seconds: float | None = None,
        timeout: float | None = None,
    ) -> bytes:
        """Send a request and return the response body. Retry for `retry_seconds` while the server is down or busy."""
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        timeout = timeout or self.seconds(Wait.REQUEST)
        with self.timing(Wait.REQUEST):
            for last in attempts(self.seconds(Wait.API_OUTAGE) if retry_seconds is None else retry_seconds, pause=1):
                if method != "GET":
                    self.before_write()
                try:
                    response = self.connection.send(method, path, query or {}, body, content_type, timeout)
                    content = response.read()
                except TRANSPORT_ERRORS as error:
                    failure = ApiError(0, f"no answer from {self.connection.server}: {root_cause(error)}")
                else:
                    if response.status < 300:
                        if path == VERSION and (date := response.headers.get("Date")):
                            self._skew = parsedate_to_datetime(date) - datetime.now(UTC)
                        return content
                    refusal = _refusal(method, path, response.status, content)
                    failure = ApiError(response.status, redaction.free_text(refusal, self.secrets))
                    if is_web_page(response.headers):  # A gateway's error page, which may be temporary.
                        if response.status == 401 and last:
                            raise BadInput(web_page_complaint(self.connection.server, 401))
                        failure = ApiError(response.status, f"{method} {path}: HTTP {response.status}, as a web page")
                    if response.status not in RETRYABLE_STATUSES:
                        break
                self._trouble = time.monotonic(), failure
        raise failure

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Object:
        """Send a request and return the response as a JSON object."""
        content = self.request(method, path, body, **options)
        with suppress(ValueError):
            if isinstance(answer := json.loads(redaction.container_states(content, self.secrets)), dict):
                return answer
        raise BadInput(f"{self.connection.server} is not a Kubernetes API server: its answer is no JSON object")

    def kind_of(self, obj: Object) -> Kind:
        """Return the object's kind. A kind that the suite has not declared is looked up on the server, once."""
        if not (obj.get("apiVersion") and obj.get("kind")):
            raise SuiteError("a manifest needs an apiVersion and a kind")
        if known := known_kind(obj):
            return known
        version, name = key = obj["apiVersion"], obj["kind"]
        if key not in self._discovered:
            served = {kind.name: kind for kind in self._kinds_in(version)}
            if name not in served:
                raise UnknownKind(f"the cluster has no kind {name} in {version}{suggestion(name, served)}")
            self._discovered[key] = served[name]
        return self._discovered[key]

    def path_of(self, obj: Object) -> str:
        return self.kind_of(obj).path(obj["metadata"].get("namespace"), name_of(obj))

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Object | None:
        with ignoring(404):
            return self.call("GET", kind.path(namespace, name))
        return None

    def refresh(self, obj: Object) -> Object:
        return self.call("GET", self.path_of(obj))

    def each(
        self, kind: Kind, namespace: str | None = None, labels: str | None = None, fields: str | None = None
    ) -> Iterator[Object]:
        """Yield every matching object, fetching a page at a time. Yield nothing if the cluster lacks the kind."""
        with ignoring(404):
            for page in self._pages(kind, namespace, {"labelSelector": labels, "fieldSelector": fields}):
                yield from page["items"]

    def serves(self, kind: Kind) -> bool:
        return any(resource["name"] == kind.plural for resource in self._resources_in(kind.api_version))

    def create(self, manifest: Object, dry_run: bool = False, strict: bool = False) -> Object:
        """Create an object. With `strict` the server refuses a field that it does not know, and else drops it."""
        path = self.kind_of(manifest).path(manifest["metadata"].get("namespace"))
        self.secrets |= redaction.secrets_in(manifest)
        query = {"dryRun": "All" if dry_run else None, "fieldValidation": "Strict" if strict else None}
        return self.call("POST", path, manifest, query=query)

    def patch(self, obj: Object, changes: Object, subresource: str = "") -> Object:
        return self.call("PATCH", f"{self.path_of(obj)}/{subresource}".rstrip("/"), changes)

    def update(self, obj: Object, change: Callable[[Object], Object], subresource: str = "") -> Object:
        """Patch an object with what `change` returns for its current state, if anything. Retry on a conflict."""
        for last in attempts(self.seconds(Wait.REQUEST), pause=0.1):
            current = self.refresh(obj)
            if not (changes := change(current)):
                return current
            changes.setdefault("metadata", {})["resourceVersion"] = current["metadata"]["resourceVersion"]
            try:
                return self.patch(current, changes, subresource)
            except ApiError as error:
                if error.status != 409 or last:
                    raise
        raise SuiteError("unreachable")

    def delete(self, obj: Object, **options: Any) -> None:
        """Delete the object without waiting for it to go. A newer object of the same name is left alone."""
        body = {"preconditions": {"uid": obj["metadata"]["uid"]}, "propagationPolicy": "Background"} | options
        with ignoring(404, 409):
            self.request("DELETE", self.path_of(obj), body)

    def watch(
        self,
        kind: Kind,
        done: Callable[[list[Object]], bool],
        wait: Wait,
        namespace: str | None = None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> list[Object]:
        """Return the matching objects as soon as `done` accepts them, or as they are at the deadline.

        The caller asserts on the result. A dropped watch restarts with a fresh list, and the result at the deadline is
        freshly listed too.
        """
        began = time.monotonic()
        end = began + self.seconds(wait)
        query = {"labelSelector": labels, "fieldSelector": fields}
        with self.timing(wait):
            while True:
                pages = list(self._pages(kind, namespace, query))
                known = {item["metadata"]["uid"]: item for page in pages for item in page["items"]}
                left = end - time.monotonic()
                if done(list(known.values())):
                    return list(known.values())
                if left <= 0:
                    self._require_calm_since(began)
                    return list(known.values())
                since = {**query, "resourceVersion": pages[-1]["metadata"]["resourceVersion"]}
                for change, obj in self.changes(kind, namespace, since, min(left, WATCH_SECONDS)):
                    known[obj["metadata"]["uid"]] = obj
                    if change == "DELETED":
                        del known[obj["metadata"]["uid"]]
                    if done(list(known.values())):
                        return list(known.values())
                time.sleep(0.2)

    def poll(self, read: Callable[[], T], matcher: Matcher[T], wait: Wait, seconds: float | None = None) -> T:
        """Call `read` until its result matches and return it, or fail at the deadline. Use it where no watch works."""
        began = time.monotonic()
        try:
            with self.timing(wait):
                return eventually(read, matcher, seconds or self.seconds(wait))
        except AssertionError:
            self._require_calm_since(began)
            raise

    def watch_one(self, obj: Object, done: Callable[[list[Object]], bool], wait: Wait) -> list[Object]:
        """Like `watch`, for the object of this one's name."""
        namespace = obj["metadata"].get("namespace")
        return self.watch(self.kind_of(obj), done, wait, namespace, fields=f"metadata.name={name_of(obj)}")

    def until(self, obj: Object, done: Callable[[Object], bool], wait: Wait) -> Object:
        """Return the object as soon as `done` accepts it, or as it is at the deadline."""
        found = self.watch_one(obj, lambda found: all(map(done, found)), wait)
        if not found:
            raise SuiteError(f"{obj['kind']} {name_of(obj)} was deleted by someone else")
        return found[0]

    def expect(self, obj: Object, matcher: Matcher[Object]) -> Object:
        """Wait for the object to match, assert that it does, and return it."""
        found = self.until(obj, matcher.matches, Wait.REACTION)
        assert_that(found, matcher)
        return found

    def lingering(self, obj: Object, wait: Wait) -> list[Object]:
        """Wait for the object to go. Return it in a list if it stays. A newer one of the same name does not count."""

        def same(found: list[Object]) -> list[Object]:
            return [other for other in found if other["metadata"]["uid"] == obj["metadata"]["uid"]]

        return same(self.watch_one(obj, lambda found: not same(found), wait))

    def until_gone(self, obj: Object) -> None:
        if self.lingering(obj, Wait.DELETION):
            raise SuiteError(f"{obj['kind']} {name_of(obj)} was deleted but does not go away")

    def remove(self, obj: Object) -> None:
        """Delete the object, and wait until it is gone."""
        self.delete(obj)
        self.until_gone(obj)

    def changes(
        self, kind: Kind, namespace: str | None, query: dict[str, Any], seconds: float
    ) -> Iterator[tuple[str, Object]]:
        """Yield the type and object of each event of one watch. Stop silently if the watch is dropped or expires."""
        query = {**query, "watch": "true", "timeoutSeconds": max(1, round(seconds))}
        with suppress(*TRANSPORT_ERRORS, json.JSONDecodeError, UnicodeDecodeError):
            response = self.connection.send("GET", kind.path(namespace), query, None, "", seconds + 5)
            try:
                for line in response if response.status == 200 else ():
                    event = json.loads(redaction.container_states(line, self.secrets))
                    if event["type"] == "ERROR":
                        return
                    yield event["type"], event["object"]
            finally:
                response.close()

    def logs(self, pod: Object, container: str | None = None, lines: int = 200) -> str:
        path = POD.path(pod["metadata"]["namespace"], name_of(pod)) + "/log"
        content = self.request("GET", path, query={"container": container, "tailLines": lines}, retry_seconds=0)
        return redaction.free_text(content.decode(errors="replace"), self.secrets)

    def kubelet_config(self, node: str, retry_seconds: float | None = None) -> Object:
        answer = self.call("GET", NODE.path(name=node) + "/proxy/configz", retry_seconds=retry_seconds)
        config: Object = redaction.kubelet_config(answer["kubeletconfig"])
        return config

    def _resources_in(self, api_version: str) -> list[Object]:
        with ignoring(404):
            return list(self.call("GET", f"{'/apis' if '/' in api_version else '/api'}/{api_version}")["resources"])
        return []

    def _kinds_in(self, api_version: str) -> list[Kind]:
        resources = [each for each in self._resources_in(api_version) if "/" not in each["name"]]  # No subresource.
        return [Kind(api_version, each["kind"], each["name"], each["namespaced"]) for each in resources]

    def _require_calm_since(self, moment: float) -> None:
        """Raise SuiteError if a request has met an API server failure since `moment`.

        A component that is cut off from the API server cannot act, so a missed deadline then proves nothing.
        """
        if self._trouble and self._trouble[0] >= moment:
            raise SuiteError(f"a deadline passed while the API server was failing: {self._trouble[1]}")

    def _pages(self, kind: Kind, namespace: str | None, query: dict[str, Any]) -> Iterator[Object]:
        token = None
        while True:
            page = self.call("GET", kind.path(namespace), query={**query, "limit": PAGE, "continue": token})
            page["items"] = [{**item, "apiVersion": kind.api_version, "kind": kind.name} for item in page["items"]]
            yield page
            if not (token := page["metadata"].get("continue")):
                return

    def _first_answer(self) -> Object:
        """Return the server's /version. Retry if it is busy, but fail at once if it is silent or refuses the user."""
        try:
            return self.call("GET", VERSION, retry_seconds=0, timeout=self.seconds(Wait.CONTACT))
        except ApiError as error:
            if error.status < 429:
                raise
            return self.call("GET", VERSION)

    def _greet(self) -> str:
        try:
            return str(self._first_answer()["gitVersion"])
        except ApiError as error:
            raise BadInput(f"cannot use context {self.connection.context}: {error}") from None
        except (ValueError, KeyError, TypeError):
            raise BadInput(f"{self.connection.server} is not a Kubernetes API server") from None


def _refusal(method: str, path: str, status: int, content: bytes) -> str:
    try:
        return f"{json.loads(content)['message']} (HTTP {status})"
    except (ValueError, KeyError, TypeError):
        return f"{method} {path}: HTTP {status} {content[:200].decode(errors='replace').strip()}"
