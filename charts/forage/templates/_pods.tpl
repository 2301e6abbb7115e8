{{/* A service's or the trainer's own values, over the defaults. */}}
{{- define "forage.values" -}}
{{- $own := eq .name "trainer" | ternary .root.Values.trainer (get .root.Values.services .name) -}}
{{- mergeOverwrite (deepCopy .root.Values.defaults) (deepCopy ($own | default dict)) | toYaml -}}
{{- end }}

{{/* What every pod's spec holds, a store's too. It needs `user` and `values`. */}}
{{- define "forage.podBasics" -}}
# Or a Service named forage would set FORAGE_PORT.
enableServiceLinks: false
automountServiceAccountToken: {{ eq .name "gateway" }}
securityContext:
  runAsNonRoot: true
  runAsUser: {{ .user }}
  runAsGroup: {{ .user }}
  fsGroup: {{ .user }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .root.Values.imagePullSecrets }}
{{- range $field, $value := pick .values "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "forage.containerBasics" -}}
image: {{ .values.image | default .root.Values.image | quote }}
imagePullPolicy: {{ .root.Values.imagePullPolicy }}
{{- /* Quantities are quoted, for the gateway's client takes no numbers in a Job. */}}
resources:
  {{- range $bound, $quantities := .values.resources }}
  {{ $bound }}:
    {{- range $resource, $quantity := $quantities }}
    {{ $resource }}: {{ toJson $quantity | trimAll "\"" | quote }}
    {{- end }}
  {{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Pods read secrets when they start, so a change to one must replace them. */}}
{{- define "forage.podMetadata" -}}
labels: {{- include "forage.selector" . | nindent 2 }}
annotations:
  checksum/secrets: {{ toJson .root.Values.secrets | sha256sum }}
  {{- with .values.annotations }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{/* The spec of a pod that runs Forage's image, but for `containers`. It needs `values`. */}}
{{- define "forage.pod" -}}
{{ include "forage.podBasics" (dict "root" .root "name" .name "values" .values "user" 10001) }}
volumes:
  - name: data
    {{- if and (eq .name "retrieval") .root.Values.qdrant.embedded }}
    persistentVolumeClaim: {claimName: {{ include "forage.name" . }}}
    {{- else }}
    emptyDir: {}
    {{- end }}
  - {name: cache, emptyDir: {}}
  - {name: tmp, emptyDir: {}}
  {{- if eq .name "gateway" }}
  - name: trainer-job
    configMap: {name: {{ include "forage.name" (dict "root" .root "name" "trainer") }}}
  {{- end }}
  {{- with .root.Values.tlsSecret }}
  - {name: tls, secret: {secretName: {{ quote . }}}}
  {{- end }}
  {{- with .values.volumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- if has .name (list "encoder" "rerank") }}
initContainers:
  # The image holds the default models, read-only. Any others are downloaded and built beside links to those.
  - name: models
    command:
      - sh
      - -ec
      - |
        cp --recursive --symbolic-link --no-clobber /opt/forage/models /var/cache/forage
        forage prepare {{ .name }}
    {{- include "forage.container" . | nindent 4 }}
{{- end }}
{{- end }}

{{- define "forage.container" -}}
{{ include "forage.containerBasics" . }}
terminationMessagePolicy: FallbackToLogsOnError
env: {{- include "forage.environment" . | nindent 2 }}
volumeMounts:
  - {name: data, mountPath: /var/lib/forage}
  - {name: cache, mountPath: /var/cache/forage}
  - {name: tmp, mountPath: /tmp}
  {{- if eq .name "gateway" }}
  - {name: trainer-job, mountPath: /etc/forage/trainer, readOnly: true}
  {{- end }}
  {{- if .root.Values.tlsSecret }}
  - {name: tls, mountPath: /etc/forage/tls, readOnly: true}
  {{- end }}
  {{- with .values.volumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{/* The spec of a volume claim, from a store's `storage`. */}}
{{- define "forage.claim" -}}
accessModes: [ReadWriteOnce]
resources: {requests: {storage: {{ quote .size }}}}
{{- with .class }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}
