"""An API server in memory, for unit tests. It takes the place of a Connection, so the real Cluster runs over it.

It stores objects and nothing acts on them: no pod starts, and what is deleted is gone at once unless it has finalizers.
"""

import copy
import io
import itertools
import json
import re
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import unquote

import urllib3

import support.catalog  # noqa: F401  It declares the subjects' kinds.
from support.cluster.api import Cluster
from support.kube import kinds
from support.kube.kinds import NAMESPACE, NODE, SERVICE_ACCOUNT, Kind, name_of
from tests.standin.selectors import field_selector, label_selector

VERBS = frozenset({"get", "list", "watch", "create", "patch", "delete"})
PATH = re.compile(r"/(?:api|apis/([^/]+))/([^/]+)(?:/namespaces/([^/]+)(?=/))?(?:/([^/]+))?(?:/([^/]+))?(?:/(.+))?")
SHORT_DEADLINES = 1e-6  # A timeout_scale at which each wait looks once or twice, and gives up.


@dataclass(frozen=True)
class Request:
    verb: str
    kind: Kind
    namespace: str | None
    name: str | None
    subresource: str | None
    query: dict
    body: dict | None


class Refusal(Exception):
    """Raise it from a hook to answer with this status."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


class ApiServer:
    server = "https://api.invalid"
    context = "stand-in"

    def __init__(self, *objects):
        self.kinds = set(kinds._KINDS.values())  # Those that it serves.
        self.kubelets = {}  # What /configz shows, by node. Any other node's kubelet does not answer.
        self.requests = []
        self.hooks = []  # Each is called with each Request before it is served. It may raise Refusal or OSError.
        self.clock_ahead = timedelta()
        self._objects = {}
        self._forbidden = {}
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()
        for obj in (NAMESPACE.manifest("default"), *objects):
            self.add(obj)

    def cluster(self, timeout_scale=SHORT_DEADLINES):
        return Cluster(self, timeout_scale)

    def add(self, manifest):
        """Stores an object without a request, and returns it as stored."""
        obj = copy.deepcopy(manifest)
        kind, metadata, number = self._kind_of(obj), obj["metadata"], next(self._numbers)
        metadata.setdefault("uid", f"uid-{number}")
        metadata.setdefault("generation", 1)
        metadata["resourceVersion"] = str(number)
        if kind.namespaced:
            metadata.setdefault("namespace", "default")
        self._objects[kind, metadata.get("namespace"), name_of(obj)] = obj
        if kind == NAMESPACE:
            self.add(SERVICE_ACCOUNT.manifest("default", metadata={"namespace": name_of(obj)}))
        return copy.deepcopy(obj)

    def all(self, kind=None, labels=None):
        """The stored objects, without a request."""
        found = [obj for (own, _, _), obj in self._objects.items() if kind in (None, own)]
        return copy.deepcopy(list(filter(label_selector(labels), found)))

    def names(self, kind=None, labels=None):
        return sorted(map(name_of, self.all(kind, labels)))

    def forbid(self, *kinds, verbs=VERBS):
        """Answers 403, which a real server does even for a kind that it does not serve."""
        self._forbidden |= dict.fromkeys(kinds, frozenset(verbs))

    def permit(self, *kinds):
        self.forbid(*kinds, verbs=())

    @property
    def writes(self):
        changing = (each for each in self.requests if each.verb in ("create", "patch", "delete"))
        return [each for each in changing if each.kind != kinds.ACCESS_REVIEW and not each.query.get("dryRun")]

    def send(self, method, path, query, body, content_type, timeout):
        with self._lock:
            try:
                status, answer = 200, self._answer(method, path, query, json.loads(json.dumps(body)))
            except Refusal as refusal:
                status, answer = refusal.status, {"kind": "Status", "message": str(refusal), "code": refusal.status}
            content = b"" if answer is None else json.dumps(answer).encode()
        headers = {"Date": format_datetime(datetime.now(UTC) + self.clock_ahead, usegmt=True)}
        return urllib3.HTTPResponse(io.BytesIO(content), headers, status, preload_content=False)

    def _answer(self, method, path, query, body):
        if path == "/version":
            return {"gitVersion": "v1.34.3"}
        group, version, namespace, plural, name, subresource = PATH.fullmatch(path).groups()
        api_version = f"{group}/{version}" if group else version
        if not plural:
            return self._discovery(api_version)
        known = self.kinds | set(self._forbidden)
        kind = next((each for each in known if (each.api_version, each.plural) == (api_version, plural)), None)
        reading = "get" if name else "watch" if query.get("watch") else "list"
        verb = {"GET": reading, "POST": "create", "PATCH": "patch", "DELETE": "delete"}[method]
        request = Request(
            verb, kind, namespace and unquote(namespace), name and unquote(name), subresource, query, body
        )
        if verb in self._forbidden.get(kind, ()):
            self.requests.append(request)
            raise Refusal(403, f'{plural} is forbidden: User "tester" cannot {verb} resource "{plural}"')
        if kind not in self.kinds:
            raise Refusal(404, "the server could not find the requested resource")
        self.requests.append(request)
        for hook in list(self.hooks):
            hook(request)
        return getattr(self, f"_{verb}")(request)

    def _discovery(self, api_version):
        served = [kind for kind in self.kinds if kind.api_version == api_version]
        if not served:
            raise Refusal(404, "the server could not find the requested resource")
        return {"resources": [{"name": k.plural, "kind": k.name, "namespaced": k.namespaced} for k in served]}

    def _get(self, request):
        obj = self._stored(request)
        if (request.kind, request.subresource) == (NODE, "proxy/configz"):
            if request.name not in self.kubelets:
                raise Refusal(503, "error trying to reach service: connection refused")
            return {"kubeletconfig": self.kubelets[request.name]}
        return None if request.subresource == "log" else obj

    def _list(self, request):
        query = request.query
        try:
            found = filter(
                field_selector(query.get("fieldSelector")), self.all(request.kind, query.get("labelSelector"))
            )
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        items = sorted(
            (obj for obj in found if request.namespace in (None, obj["metadata"].get("namespace"))), key=name_of
        )
        start = int(query.get("continue") or 0)
        end = start + (query.get("limit") or len(items))
        metadata = {"resourceVersion": str(next(self._numbers)), "continue": str(end) if items[end:] else ""}
        return {"metadata": metadata, "items": items[start:end]}

    def _watch(self, request):
        """Ends at once, with no event."""

    def _create(self, request):
        kind, obj = request.kind, request.body
        if kind == kinds.ACCESS_REVIEW:
            return obj | {"status": {"allowed": self._allows(obj["spec"]["resourceAttributes"])}}
        if request.namespace and (NAMESPACE, None, request.namespace) not in self._objects:
            raise Refusal(404, f'namespaces "{request.namespace}" not found')
        if (kind, request.namespace, name_of(obj)) in self._objects:
            raise Refusal(409, f'{kind.plural} "{name_of(obj)}" already exists')
        if kind == kinds.POD:
            obj.setdefault("status", {"phase": "Pending"})
        if request.query.get("dryRun"):
            return obj | {"metadata": obj["metadata"] | {"uid": "not-stored"}}
        return self.add(obj)

    def _patch(self, request):
        obj = self._stored(request)
        version = obj["metadata"]["resourceVersion"]
        if request.body.get("metadata", {}).get("resourceVersion", version) != version:
            raise Refusal(409, "the object has been modified; please apply your changes to the latest version")
        return self.add(_merged(obj, request.body))

    def _delete(self, request):
        obj = self._stored(request)
        metadata = obj["metadata"]
        if any(metadata[key] != value for key, value in (request.body or {}).get("preconditions", {}).items()):
            raise Refusal(409, "Precondition failed")
        if metadata.get("finalizers"):
            return self.add(_merged(obj, {"metadata": {"deletionTimestamp": datetime.now(UTC).isoformat()}}))
        del self._objects[request.kind, request.namespace, request.name]
        if request.kind == NAMESPACE:
            self._objects = {key: each for key, each in self._objects.items() if key[1] != request.name}
        return obj

    def _stored(self, request):
        if not (obj := self._objects.get((request.kind, request.namespace, request.name))):
            raise Refusal(404, f'{request.kind.plural} "{request.name}" not found')
        return obj

    def _kind_of(self, obj):
        return next(kind for kind in self.kinds if (kind.api_version, kind.name) == (obj["apiVersion"], obj["kind"]))

    def _allows(self, asked):
        return not any(
            (kind.group, kind.plural) == (asked["group"], asked["resource"]) and asked["verb"] in verbs
            for kind, verbs in self._forbidden.items()
        )


def _merged(document, patch):
    if not isinstance(patch, dict):
        return patch
    document = document if isinstance(document, dict) else {}
    changed = {key: _merged(document.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in (document | changed).items() if value is not None}
