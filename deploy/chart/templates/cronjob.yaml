{{- if not (or .Values.paths .Values.features) }}{{ fail "paths and features are both empty, so nothing would run" }}{{ end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name | quote }}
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
        spec:
          {{- include "nodespec.pod" . | nindent 10 }}
          terminationGracePeriodSeconds: 600
          containers:
            - name: nodespec
              image: {{ include "nodespec.image" . }}
              args:
                - run
                - --each-node
                - --jobs={{ int .Values.jobs }}
                - --define=settings=/etc/nodespec/settings.yaml
                {{- if .Values.shards }}
                - --in-cluster
                - --shards={{ int .Values.shards }}
                {{- end }}
                {{- with .Values.tags }}
                - {{ printf "--tags=%s" . | replace "$" "$$" | toJson }}
                {{- end }}
                {{- range .Values.paths }}
                - {{ replace "$" "$$" . | toJson }}
                {{- end }}
                {{- range $name, $_ := .Values.features }}
                - /etc/nodespec/own/{{ $name }}
                {{- end }}
              resources: {{ toJson .Values.resources }}
              securityContext: {{- include "nodespec.securityContext" . | nindent 16 }}
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts:
                - {name: files, mountPath: /etc/nodespec}
                - {name: reports, mountPath: /reports}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: files
              configMap:
                name: {{ .Release.Name | quote }}
                items:
                  - {key: settings.yaml, path: settings.yaml}
                  - {key: waivers.yaml, path: waivers.yaml}
                  {{- range $kind, $folder := dict "features" "own" "manifests" "own" "steps" "own/steps" }}
                  {{- range $name, $_ := get $.Values $kind }}
                  - {key: {{ $kind }}.{{ $name }}, path: {{ $folder }}/{{ $name }}}
                  {{- end }}
                  {{- end }}
            - {{- include "nodespec.reportsVolume" . | nindent 14 }}
            - {name: tmp, emptyDir: {}}
