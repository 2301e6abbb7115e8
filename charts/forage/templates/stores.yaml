{{- range $name, $facts := include "forage.stores" . | fromYaml }}
{{- $values := get $.Values $facts.values }}
{{- /* The users are those of the official images. */}}
{{- $store := dict "root" $ "name" $name "values" $values "user" (eq $name "qdrant" | ternary 1000 999) }}
{{- $secret := include "forage.fromSecret" (list $ $facts.secret) | fromJson }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "forage.metadata" $store | nindent 2 }}
spec:
  serviceName: {{ include "forage.name" $store }}
  replicas: 1
  selector:
    matchLabels: {{- include "forage.selector" $store | nindent 6 }}
  template:
    metadata: {{- include "forage.podMetadata" $store | nindent 6 }}
    spec:
      {{- include "forage.podBasics" $store | nindent 6 }}
      containers:
        - name: {{ $name }}
          {{- include "forage.containerBasics" $store | nindent 10 }}
          ports:
            {{- range $port, $number := $facts.ports }}
            - {name: {{ $port }}, containerPort: {{ $number }}}
            {{- end }}
          {{- if eq $name "qdrant" }}
          env:
            - {name: QDRANT__SERVICE__API_KEY, valueFrom: {{ toJson $secret.valueFrom }}}
            - {name: QDRANT__TELEMETRY_DISABLED, value: "true"}
            - {name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized}
          # It listens only once it has loaded its collections, which can take long.
          startupProbe: {httpGet: {port: http, path: /livez}, periodSeconds: 5, failureThreshold: 720}
          livenessProbe: {httpGet: {port: http, path: /livez}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
          readinessProbe: {httpGet: {port: http, path: /readyz}, periodSeconds: 5, timeoutSeconds: 5}
          volumeMounts:
            - {name: data, mountPath: /qdrant/storage}
            - {name: snapshots, mountPath: /qdrant/snapshots}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: snapshots, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
          {{- else }}
          command: [redis-server]
          args: [
            --bind, 0.0.0.0, --requirepass, $(REDISCLI_AUTH), --dir, /data, --save, "",
            --maxmemory, {{ quote $values.maxmemory }},
            {{- if eq $name "redis" }}
            --appendonly, "yes", --appendfsync, always, --auto-aof-rewrite-min-size, 8mb,
            --maxmemory-policy, noeviction
            {{- else }}
            --appendonly, "no", --maxmemory-policy, volatile-lru
            {{- end }}
          ]
          env:
            - {name: REDISCLI_AUTH, valueFrom: {{ toJson $secret.valueFrom }}}
          livenessProbe: {tcpSocket: {port: redis}, periodSeconds: 20, failureThreshold: 6}
          readinessProbe: {exec: {command: [redis-cli, -e, ping]}, periodSeconds: 5, timeoutSeconds: 5}
          volumeMounts:
            - {name: data, mountPath: /data}
      {{- if not $values.storage }}
      volumes:
        - {name: data, emptyDir: {}}
      {{- end }}
          {{- end }}
  {{- with $values.storage }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {{- include "forage.claim" . | nindent 8 }}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "forage.metadata" $store | nindent 2 }}
spec:
  selector: {{- include "forage.selector" $store | nindent 4 }}
  ports:
    {{- range $port, $number := $facts.ports }}
    - {name: {{ $port }}, port: {{ $number }}}
    {{- end }}
{{- end }}
