{{/* The rules, as JSON, that creating the objects in `manifests` takes beyond the full role. */}}
{{- define "nodespec.manifestRules" -}}
{{- $kinds := dict
  "Secret" (list "" "secrets")
  "Service" (list "" "services")
  "NetworkAttachmentDefinition" (list "k8s.cni.cncf.io" "network-attachment-definitions")
  "ResourceClaimTemplate" (list "resource.k8s.io" "resourceclaimtemplates")
}}
{{- $rules := list }}
{{- range .Values.manifests }}
  {{- /* In an existing namespace, a run makes sure that no Service would send traffic to its pods. */}}
  {{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "services") "verbs" (list "list")) }}
  {{- range regexSplit "(?m)^---" . -1 }}
    {{- $document := fromYaml . }}
    {{- range $document.items | default (list $document) }}
      {{- $kind := toString .kind }}
      {{- with get $kinds $kind }}
        {{- $rules = append $rules (dict "apiGroups" (initial .) "resources" (rest .) "verbs" (list "get" "list" "watch" "create" "delete")) }}
      {{- end }}
      {{- /* RBAC lets nobody grant what they lack, or bind any role at will. */}}
      {{- if eq $kind "Role" }}{{ $rules = concat $rules (.rules | default list) }}{{ end }}
      {{- if and (eq $kind "RoleBinding") (eq (dig "roleRef" "kind" "" .) "ClusterRole") }}
        {{- $rules = append $rules (dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "clusterroles") "resourceNames" (list .roleRef.name) "verbs" (list "bind")) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- uniq $rules | toJson }}
{{- end }}
