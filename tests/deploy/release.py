"""A namespace for a release of the chart, and a workload that needs more than a pod."""

from contextlib import contextmanager

from tests.onlab.tools import kubectl, objects, until

NAMESPACE = "nightly"
HERE = f"--namespace={NAMESPACE}"
WORKLOAD = """\
Feature: Ours
  Scenario: It runs
    When the workload in "app.yaml" runs
    Then each container has no CPU quota
"""
MANIFEST = """\
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: planted-word}}
---
{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {selector: {app: app}, ports: [{port: 80}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: app}
rules: [{apiGroups: [""], resources: [endpoints], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: app}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: default}]
---
apiVersion: v1
kind: Pod
metadata: {name: app, labels: {app: app}}
spec:
  containers:
    - name: app
      image: docker.io/library/busybox:1.37.0
      command: [sh, -c, 'test -n "$password" && exec sleep 3600']
      envFrom: [{secretRef: {name: db}}]
"""


@contextmanager
def namespace():
    kubectl("create", "namespace", NAMESPACE)
    kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=privileged")
    until(lambda: objects("serviceaccounts", HERE) and objects("configmaps", HERE), "the namespace's own objects")
    try:
        yield
    finally:
        kubectl("delete", "namespace", NAMESPACE)
