{{- if not (or .Values.paths .Values.features) }}{{ fail "paths and features are both empty, so nothing would run" }}{{ end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "nodespec.jobName" (list . "") | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
spec:
  schedule: {{ .Values.schedule | quote }}
  timeZone: {{ .Values.timeZone | quote }}
  suspend: {{ .Values.suspend }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A second try could hide a failure.
      backoffLimit: 0
      # A pod that cannot start would otherwise block every later night.
      activeDeadlineSeconds: 72000
      template:
        metadata:
          labels: {{- include "nodespec.labels" . | nindent 12 }}
        spec: {{- include "nodespec.runner" (list .) | nindent 10 }}
