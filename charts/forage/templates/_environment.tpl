{{/* A container's `env`. Of two variables with one name, `env` beats `settings`, which beats the chart's own. */}}
{{- define "forage.environment" -}}
{{- $variables := include "forage.variables" . | fromYaml }}
{{- with $variables.Error }}{{ fail . }}{{ end }}
{{- range $name, $value := .root.Values.settings }}
{{- $text := kindIs "string" $value | ternary $value (toJson $value) }}
{{- $_ := set $variables (print "FORAGE_" $name) (dict "value" $text) }}
{{- end }}
{{- range .values.env }}
{{- $_ := set $variables .name (omit . "name") }}
{{- end }}
{{- range $name, $source := $variables }}
- {{ merge (dict "name" $name) $source | toJson }}
{{- end }}
{{- end }}

{{- define "forage.variables" -}}
{{- $root := .root }}
{{- $chart := $root.Values }}
FORAGE_DATA: {value: /var/lib/forage}
FORAGE_MODEL_CACHE: {value: /var/cache/forage/models}
HF_HOME: {value: /var/cache/forage/hub}
FORAGE_THREADS: {valueFrom: {resourceFieldRef: {resource: requests.cpu, divisor: "1"}}}
{{- /* NumPy's work is small, and it would start a thread for each of the node's cores. */}}
OPENBLAS_NUM_THREADS: {value: "1"}

FORAGE_SERVICE_HOST: {value: 0.0.0.0}
FORAGE_SERVICE_TOKEN: {{ include "forage.fromSecret" (list $root "serviceToken") }}
{{- range $name, $ports := omit (include "forage.ports" $root | fromYaml) "gateway" }}
FORAGE_{{ upper $name }}_ADDRESS:
  value: dns:///{{ include "forage.host" (dict "root" $root "name" $name) }}:{{ $ports.api }}
{{- end }}
{{- if $chart.tlsSecret }}
FORAGE_SERVICE_TLS_CERT: {value: /etc/forage/tls/tls.crt}
FORAGE_SERVICE_TLS_KEY: {value: /etc/forage/tls/tls.key}
FORAGE_SERVICE_TLS_CA: {value: /etc/forage/tls/ca.crt}
{{- end }}

{{- range $name, $key := dict "redis" "redis" "session-redis" "sessionRedis" }}
{{- $variable := print "FORAGE_" ($name | upper | replace "-" "_") }}
{{- $outside := (get $chart $key).url }}
{{ $variable }}_URL:
  value: {{ $outside | default (printf "redis://%s:6379" (include "forage.host" (dict "root" $root "name" $name))) | quote }}
{{ $variable }}_PASSWORD: {{ include "forage.fromSecret" (list $root (print $key "Password") $outside) }}
{{- end }}
FORAGE_REDIS_SENTINEL_PASSWORD: {{ include "forage.fromSecret" (list $root "sentinelPassword" true) }}

{{- if eq .name "gateway" }}
FORAGE_HOST: {value: 0.0.0.0}
FORAGE_ADMIN_KEY: {{ include "forage.fromSecret" (list $root "adminKey") }}
FORAGE_TRAINER_JOB: {value: /etc/forage/trainer/job.yaml}
{{- if $chart.ingress.enabled }}
FORWARDED_ALLOW_IPS: {value: {{ join "," $chart.ingress.proxies | quote }}}
{{- end }}
{{- else if ne .name "trainer" }}
FORAGE_PROBE_PORT: {value: "7710"}
{{- end }}

{{- if and (eq .name "retrieval") (not $chart.qdrant.embedded) }}
FORAGE_QDRANT_URL:
  value: {{ $chart.qdrant.url | default (printf "http://%s:6333" (include "forage.host" (dict "root" $root "name" "qdrant"))) | quote }}
FORAGE_QDRANT_API_KEY: {{ include "forage.fromSecret" (list $root "qdrantApiKey" $chart.qdrant.url) }}
{{- end }}
{{- end }}

{{/* It takes a list: the root, the key, and something true if the Secret may lack that key. */}}
{{- define "forage.fromSecret" -}}
{{- $reference := dict "name" (include "forage.secretName" (first .)) "key" (index . 1) }}
{{- if slice . 2 | compact }}{{ $_ := set $reference "optional" true }}{{ end }}
{{- dict "valueFrom" (dict "secretKeyRef" $reference) | toJson }}
{{- end }}
