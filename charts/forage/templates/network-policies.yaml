{{- define "forage.peers" -}}
podSelector:
  matchLabels: {{- include "forage.selector" (dict "root" .root) | nindent 4 }}
  matchExpressions:
    - {key: app.kubernetes.io/component, operator: In, values: {{ toJson .names }}}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $services := include "forage.ports" . | fromYaml | keys | sortAlpha }}
{{- $callers := append $services "trainer" }}
{{- $stores := include "forage.stores" . | fromYaml }}
{{- range $name := concat $callers (keys $stores | sortAlpha) }}
{{- $component := dict "root" $ "name" $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "forage.metadata" $component | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "forage.selector" $component | nindent 6 }}
  {{- /* A store calls nobody. The others may need a model hub, picture hosts or an outside store. */}}
  policyTypes: [Ingress{{ if hasKey $stores $name }}, Egress{{ end }}]
  {{- if hasKey $stores $name }}
  ingress:
    - from:
        - {{ include "forage.peers" (dict "root" $ "names" (eq $name "qdrant" | ternary (list "retrieval") $callers)) | indent 10 | trim }}
  {{- else if has $name $services }}
  ingress:
    - ports: [{port: api}]
      {{- if eq $name "gateway" }}
      from: {{ toJson $.Values.networkPolicy.apiFrom }}
      {{- else }}
      from:
        - {{ include "forage.peers" (dict "root" $ "names" $callers) | indent 10 | trim }}
      {{- end }}
    - ports: [{port: metrics}]
      from: {{ toJson $.Values.networkPolicy.metricsFrom }}
  {{- end }}
{{- end }}
{{- end }}
