{{- range $name, $ports := include "forage.ports" . | fromYaml }}
{{- $service := dict "root" $ "name" $name }}
{{- $values := include "forage.values" $service | fromYaml }}
{{- $_ := set $service "values" $values }}
{{- $holdsTheIndex := and (eq $name "retrieval") $.Values.qdrant.embedded }}
{{- if $holdsTheIndex }}
{{- $_ := mergeOverwrite $values (dict "replicas" (min 1 $values.replicas) "autoscaling" (dict "enabled" false)) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "forage.metadata" (merge (dict "annotations" (dict "helm.sh/resource-policy" "keep")) $service) | nindent 2 }}
spec: {{- include "forage.claim" $.Values.qdrant.storage | nindent 2 }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "forage.metadata" $service | nindent 2 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  {{- if $holdsTheIndex }}
  strategy: {type: Recreate}
  {{- else }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0}}
  # An old pod stays until DNS caches know of the new one.
  minReadySeconds: 30
  {{- end }}
  selector:
    matchLabels: {{- include "forage.selector" $service | nindent 6 }}
  template:
    metadata: {{- include "forage.podMetadata" $service | nindent 6 }}
    spec:
      {{- include "forage.pod" $service | nindent 6 }}
      {{- if eq $name "gateway" }}
      serviceAccountName: {{ include "forage.name" $service }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add $.Values.settings.DRAIN_SECONDS $.Values.settings.GRACE_SECONDS 15 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "forage.selector" $service | nindent 14 }}
        {{- end }}
      containers:
        - name: {{ $name }}
          command: [forage, run, {{ $name }}]
          {{- include "forage.container" $service | nindent 10 }}
          ports:
            - {name: api, containerPort: {{ $ports.api }}}
            - {name: metrics, containerPort: {{ $ports.metrics }}}
          {{- $alive := "grpc: {port: 7710, service: liveness}" }}
          {{- $ready := "grpc: {port: 7710}" }}
          {{- $started := $alive }}
          {{- if eq $name "gateway" }}
          {{- /* So that a rollout never swaps gateways that can search for ones that cannot. */}}
          {{- $started = "httpGet: {port: api, path: '/readyz?searches=true'}" }}
          {{- $alive = "httpGet: {port: api, path: /livez}" }}
          {{- $ready = "httpGet: {port: api, path: /readyz}" }}
          {{- end }}
          startupProbe: { {{ $started }}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 300 }
          livenessProbe: { {{ $alive }}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 }
          readinessProbe: { {{ $ready }}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3 }
---
# It has no address of its own, so that callers see each replica and balance their calls.
apiVersion: v1
kind: Service
metadata: {{- include "forage.metadata" $service | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "forage.selector" $service | nindent 4 }}
  ports:
    - {name: api, port: {{ $ports.api }}}
    - {name: metrics, port: {{ $ports.metrics }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "forage.metadata" $service | nindent 2 }}
spec:
  maxUnavailable: {{ $values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "forage.selector" $service | nindent 6 }}
{{- if $values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "forage.metadata" $service | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "forage.name" $service }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $values.autoscaling.cpuPercent }}}
{{- end }}
{{- end }}
