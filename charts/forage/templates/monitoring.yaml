{{- $release := dict "root" . "labels" .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "forage.metadata" $release | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "forage.selector" $release | nindent 6 }}
  endpoints:
    # Or the Service's name would replace the metrics' own `service` label.
    - {port: metrics, interval: 15s, honorLabels: true}
  jobLabel: app.kubernetes.io/name
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "forage.metadata" $release | nindent 2 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "forage.metadata" (dict "root" . "name" "dashboards" "labels" (dict "grafana_dashboard" "1")) | nindent 2 }}
data:
  {{- /* The sidecar puts every chart's files in one folder. */}}
  {{- range $path, $_ := .Files.Glob "monitoring/dashboards/*.json" }}
  forage-{{ base $path }}: {{ $.Files.Get $path | quote }}
  {{- end }}
{{- end }}
