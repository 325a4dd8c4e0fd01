{{- if and .Values.gate (eq .Values.role "audit") }}
{{- $name := printf "%s.gate" (include "nodespec.clusterName" .) -}}
# nodes/status would let the account change a node's labels, its capacity and whether it is Ready.
# This keeps it to the gate's condition.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], resources: [nodes/status], apiVersions: ["*"], operations: [UPDATE]}
  matchConditions:
    - name: the-releases-account
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}'
  variables:
    # Each pair is compared in both directions, so that a field can be neither added nor removed.
    - name: pairs
      expression: "[[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]]"
    - name: others
      expression: >-
        [dyn(object), dyn(oldObject)].map(node,
        has(node.status.conditions) ? node.status.conditions.filter(each, each.type != '{{ .Values.gate }}') : [])
  validations:
    - expression: >-
        variables.others[0] == variables.others[1] && variables.pairs.all(pair,
        pair[0].status.all(key, key == 'conditions' || (key in pair[1].status && pair[0].status[key] == pair[1].status[key])) &&
        pair[0].metadata.all(key, key == 'managedFields' || (key in pair[1].metadata && pair[0].metadata[key] == pair[1].metadata[key])))
      message: the account may change only the condition {{ .Values.gate }}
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
