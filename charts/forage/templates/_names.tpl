{{/*
Most templates take a component: a dict of `root`, the chart's context, and `name`, which is a service,
a store or "trainer".
*/}}

{{- define "forage.prefix" -}}
{{- contains "forage" .Release.Name | ternary .Release.Name (print .Release.Name "-forage") | trunc 38 | trimSuffix "-" -}}
{{- end }}

{{- define "forage.name" -}}
{{ include "forage.prefix" .root }}-{{ .name }}
{{- end }}

{{- define "forage.host" -}}
{{ include "forage.name" . }}.{{ .root.Release.Namespace }}.svc
{{- end }}

{{- define "forage.secretName" -}}
{{ .Values.secrets.existing | default (include "forage.prefix" .) }}
{{- end }}

{{/* It selects the whole release if the component has no name. */}}
{{- define "forage.selector" -}}
app.kubernetes.io/name: forage
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "forage.metadata" -}}
name: {{ if .name }}{{ include "forage.name" . }}{{ else }}{{ include "forage.prefix" .root }}{{ end }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "forage.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Forage's own default ports. */}}
{{- define "forage.ports" -}}
gateway: {api: 7700, metrics: 7750}
encoder: {api: 7701, metrics: 7751}
retrieval: {api: 7702, metrics: 7752}
patches: {api: 7703, metrics: 7753}
feedback: {api: 7704, metrics: 7754}
completion: {api: 7705, metrics: 7755}
rerank: {api: 7706, metrics: 7756}
{{- end }}

{{/* The stores that the chart runs itself: each one's key in the values, the key of its secret, and its ports. */}}
{{- define "forage.stores" -}}
{{- if not .Values.redis.url }}
redis: {values: redis, secret: redisPassword, ports: {redis: 6379}}
{{- end }}
{{- if not .Values.sessionRedis.url }}
session-redis: {values: sessionRedis, secret: sessionRedisPassword, ports: {redis: 6379}}
{{- end }}
{{- if not (or .Values.qdrant.url .Values.qdrant.embedded) }}
qdrant: {values: qdrant, secret: qdrantApiKey, ports: {http: 6333, grpc: 6334}}
{{- end }}
{{- end }}
