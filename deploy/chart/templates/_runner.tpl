{{/* The spec of a pod that runs the selection, as (list . ARGUMENT...) with further arguments of `nodespec run`. */}}
{{- define "nodespec.runner" -}}
{{- $more := rest . }}
{{- with $root := first . }}
{{- include "nodespec.pod" . }}
terminationGracePeriodSeconds: 600
containers:
  - name: nodespec
    image: {{ include "nodespec.image" . }}
    args:
      - run
      {{- range $more }}
      - {{ . }}
      {{- end }}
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
    securityContext: {{- include "nodespec.securityContext" . | nindent 6 }}
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
      - {name: files, mountPath: /etc/nodespec}
      - {name: reports, mountPath: /reports}
      - {name: tmp, mountPath: /tmp}
volumes:
  - name: files
    projected:
      sources:
        - configMap:
            name: {{ .Release.Name | quote }}
            items:
              - {key: settings.yaml, path: settings.yaml}
              - {key: waivers.yaml, path: waivers.yaml}
              {{- range $kind, $folder := dict "features" "own" "steps" "own/steps" }}
              {{- range $name, $_ := get $root.Values $kind }}
              - {key: {{ $kind }}.{{ $name }}, path: {{ $folder }}/{{ $name }}}
              {{- end }}
              {{- end }}
        {{- with .Values.manifests }}
        - secret:
            name: {{ $root.Release.Name }}-manifests
            items:
              {{- range $name, $_ := . }}
              - {key: {{ $name }}, path: own/{{ $name }}}
              {{- end }}
        {{- end }}
  - {{- include "nodespec.reportsVolume" . | nindent 4 }}
  - {name: tmp, emptyDir: {}}
{{- end }}
{{- end }}
