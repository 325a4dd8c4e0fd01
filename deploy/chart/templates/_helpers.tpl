{{/* The name of the release's objects outside its namespace. */}}
{{- define "nodespec.clusterName" -}}
nodespec.{{ .Release.Namespace }}.{{ .Release.Name }}
{{- end }}

{{/* The release's name with a suffix, as (list . SUFFIX). A CronJob's name has at most 52 characters. */}}
{{- define "nodespec.jobName" -}}
{{- $name := printf "%s%s" (first .).Release.Name (last .) }}
{{- if le (len $name) 52 }}{{ $name }}
{{- else }}{{ trunc (int (sub 46 (len (last .)))) $name }}{{ sha256sum $name | trunc 6 }}{{ last . }}
{{- end }}
{{- end }}

{{- define "nodespec.labels" -}}
app.kubernetes.io/name: nodespec
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nodespec.image" -}}
{{ required "image is needed: build it from the Containerfile, and give its name with --set image=" .Values.image | quote }}
{{- end }}

{{/* The settings of a run: the user's, and those that follow from the other values. */}}
{{- define "nodespec.settings" -}}
{{- $own := dict
  "nodes" .Values.nodes
  "owner" (include "nodespec.clusterName" .)
  "runner_image" .Values.image
  "runner_account" (printf "%s/%s" .Release.Namespace .Release.Name)
  "runner_node_selector" .Values.nodeSelector
  "runner_tolerations" .Values.tolerations
  "gate" (.Values.gate | default nil)
  "context" nil
  "reports" "/reports"
  "keep_reports" (int .Values.reports.keep)
  "metrics_file" "/reports/metrics.prom"
  "metrics_job" (include "nodespec.clusterName" .)
  "pushgateway" (.Values.metrics.pushgateway | default nil)
  "pull_secret" (ternary (printf "%s/%s" .Release.Namespace .Values.pullSecret) nil (ne .Values.pullSecret ""))
  "waivers" "waivers.yaml"
  "disposable" (ternary "nodespec.test/disposable=true" "nodespec.test/none,!nodespec.test/none" .Values.disrupt)
}}
{{- if and .Values.disrupt (ne .Values.role "full") }}{{ fail "disrupt needs role=full" }}{{ end }}
{{- if not .Values.disrupt }}{{ $own = merge $own (dict "as_is" true) }}{{ end }}
{{- if eq .Values.role "audit" }}{{ $own = merge $own (dict "namespace" .Release.Namespace) }}{{ end }}
{{- range $name, $_ := .Values.settings }}
{{- if hasKey $own $name }}{{ fail (printf "settings.%s follows from the chart's other values: leave it out" $name) }}{{ end }}
{{- end }}
{{- toYaml $own }}
{{ if .Values.settings }}{{ toYaml .Values.settings }}{{ end }}
{{- end }}

{{/* What all of the release's pods have in common. */}}
{{- define "nodespec.pod" -}}
restartPolicy: Never
enableServiceLinks: false
serviceAccountName: {{ .Release.Name | quote }}
{{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
securityContext: {fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
{{- end }}
nodeSelector: {{ toJson .Values.nodeSelector }}
{{- /* With every node held back, the run that lets them in must still start. */}}
{{- $gate := dict "key" "readiness.k8s.io/nodespec" "operator" "Exists" "effect" "NoSchedule" }}
tolerations: {{ toJson (ternary (append .Values.tolerations $gate) .Values.tolerations (ne .Values.gate "")) }}
{{- if .Values.disrupt }}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: nodespec.test/disposable, operator: NotIn, values: ["true"]}]
{{- end }}
{{- end }}

{{- define "nodespec.securityContext" -}}
runAsNonRoot: true
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "nodespec.reportsVolume" -}}
name: reports
{{- if .Values.reports.persist }}
persistentVolumeClaim: {claimName: {{ .Values.reports.existingClaim | default .Release.Name | quote }}}
{{- else }}
emptyDir: {}
{{- end }}
{{- end }}
