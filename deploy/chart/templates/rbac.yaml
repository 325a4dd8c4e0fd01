{{- $rules := .Files.Get "files/roles.yaml" | fromYaml }}
{{- $name := include "nodespec.clusterName" . }}
{{- $cluster := concat (get $rules .Values.role) (list
  (dict "apiGroups" (list "") "resources" (list "namespaces") "resourceNames" (list .Release.Namespace) "verbs" (list "get"))
  (dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "clusterroles") "resourceNames" (list $name) "verbs" (list "get"))
) }}
{{- if eq .Values.role "full" }}{{ $cluster = concat $cluster (include "nodespec.manifestRules" . | fromJsonArray) }}{{ end }}
{{- if and .Values.gate (eq .Values.role "audit") }}{{ $cluster = concat $cluster $rules.gate }}{{ end }}
{{- $local := $rules.namespace }}
{{- if .Values.shards }}{{ $local = concat $local $rules.shards }}{{ end }}
{{- if .Values.pullSecret }}
{{- $copy := list (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create")) }}
{{- if eq .Values.role "full" }}{{ $cluster = concat $cluster $copy }}{{ else }}{{ $local = concat $local $copy }}{{ end }}
{{- $local = append $local (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list .Values.pullSecret) "verbs" (list "get")) }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
{{- with .Values.pullSecret }}
imagePullSecrets: [{name: {{ quote . }}}]
{{- end }}
{{- range list
  (dict "kind" "ClusterRole" "name" $name "rules" $cluster)
  (dict "kind" "Role" "name" $name "namespace" .Release.Namespace "rules" $local)
  (dict "kind" "Role" "name" (printf "%s.leases" $name) "namespace" "default" "rules" $rules.leases)
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  {{- toYaml (pick . "name" "namespace") | nindent 2 }}
  labels: {{- include "nodespec.labels" $ | nindent 4 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  {{- toYaml (pick . "name" "namespace") | nindent 2 }}
  labels: {{- include "nodespec.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects: [{kind: ServiceAccount, namespace: {{ quote $.Release.Namespace }}, name: {{ quote $.Release.Name }}}]
{{- end }}
