{{- if eq .Values.role "audit" }}
{{- $name := include "nodespec.clusterName" . -}}
# A run names its PriorityClass and leases after itself and its nodes, so RBAC cannot list them.
# This keeps the account to those that the release's ClusterRole owns.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: default}
    resourceRules:
      - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - name: the-releases-account
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}'
  variables:
    - name: metadata
      expression: "(request.operation == 'DELETE' ? oldObject : object).metadata"
  validations:
    - expression: >-
        variables.metadata.name.startsWith('nodespec-') && has(variables.metadata.ownerReferences) &&
        variables.metadata.ownerReferences.exists(owner, owner.kind == 'ClusterRole' && owner.name == '{{ $name }}')
      message: the account may write only the objects of its own runs
      reason: Forbidden
    # A run takes over a node's lease from a run that has died.
    - expression: oldObject == null || (has(oldObject.metadata.labels) && 'nodespec.test/run' in oldObject.metadata.labels)
      message: the account may change only the objects of a run
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
