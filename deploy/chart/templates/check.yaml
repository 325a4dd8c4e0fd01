{{- $pod := include "nodespec.runner" (list . "--dry-run") }}
{{- /* A Job cannot be changed, so each revision has its own. It is no hook: Helm runs those only after --wait. */}}
{{- $suffix := printf "-check-%s" (printf "%s%d" $pod .Release.Revision | sha256sum | trunc 6) -}}
# Reads the settings and the files as a night would, and runs nothing.
# It is also the first consumer of the reports' claim, for which a storage class may wait.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "nodespec.jobName" (list . $suffix) | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "nodespec.labels" . | nindent 4 }}
    app.kubernetes.io/component: check
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels:
        {{- include "nodespec.labels" . | nindent 8 }}
        app.kubernetes.io/component: check
    spec:
      automountServiceAccountToken: false
      {{- $pod | nindent 6 }}
