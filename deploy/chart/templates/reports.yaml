{{- if .Values.reports.persist }}
{{- if not .Values.reports.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ .Values.reports.size | quote }}}}
  {{- with .Values.reports.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
---
{{- end }}
# It never starts by itself. A Job made from it holds the reports for ten minutes, for `kubectl exec`.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "nodespec.jobName" (list . "-reports") | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
spec:
  schedule: "@yearly"
  suspend: true
  jobTemplate:
    spec:
      backoffLimit: 0
      ttlSecondsAfterFinished: 0
      template:
        spec:
          {{- include "nodespec.pod" . | nindent 10 }}
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          containers:
            - name: reports
              image: {{ include "nodespec.image" . }}
              command: [sleep, "600"]
              securityContext: {{- include "nodespec.securityContext" . | nindent 16 }}
              volumeMounts: [{name: reports, mountPath: /reports, readOnly: true}]
          volumes:
            - {{- include "nodespec.reportsVolume" . | nindent 14 }}
{{- end }}
