apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "nodespec.labels" . | nindent 4 }}
data:
  settings.yaml: {{ include "nodespec.settings" . | toJson }}
  waivers.yaml: {{ toYaml .Values.waivers | toJson }}
  {{- range $kind := list "features" "manifests" "steps" }}
  {{- range $name, $text := get $.Values $kind }}
  {{ $kind }}.{{ $name }}: {{ toJson $text }}
  {{- end }}
  {{- end }}
