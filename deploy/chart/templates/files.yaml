apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
data:
  settings.yaml: {{ include "nodespec.settings" . | toJson }}
  waivers.yaml: {{ toYaml .Values.waivers | toJson }}
  {{- range $kind := list "features" "steps" }}
  {{- range $name, $text := get $.Values $kind }}
  {{ $kind }}.{{ $name }}: {{ toJson $text }}
  {{- end }}
  {{- end }}
{{- with .Values.manifests }}
---
# A manifest may hold a Secret, or a password in its `env`.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-manifests
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" $ | nindent 4 }}
data:
  {{- range $name, $text := . }}
  {{ $name }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
