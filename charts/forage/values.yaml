# docs/deployment.md explains these, and values.schema.json checks them.

# The Dockerfile's `serving` target. The trainer's image is under `trainer`.
image: forage:0.1.0
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# FORAGE_* variables without that prefix, for every service and the trainer.
settings:
  # Trained models live in the durable Redis, so that pods need share no disk.
  SHARED_MODEL_BYTES: 1000000000
  DRAIN_SECONDS: 5
  GRACE_SECONDS: 20

# One that is left empty is made at the first install and then kept, unless it is an outside store's.
secrets:
  # Your own Secret in place of the chart's. Its keys have the names below.
  existing: ""
  adminKey: ""
  serviceToken: ""
  redisPassword: ""
  sessionRedisPassword: ""
  sentinelPassword: ""
  qdrantApiKey: ""

# A Secret with tls.crt, tls.key and ca.crt for *.NAMESPACE.svc. With it, the services speak TLS.
tlsSecret: ""

# What each service and the trainer have, unless their own entry says otherwise.
defaults:
  # With autoscaling, the least.
  replicas: 1
  autoscaling: {enabled: false, maxReplicas: 8, cpuPercent: 70}
  maxUnavailable: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  # These are as in a Pod.
  annotations: {}
  env: []
  volumes: []
  volumeMounts: []
  nodeSelector: {}
  tolerations: []
  affinity: {}

# A model runs on as many threads as its pod requests cores.
services:
  gateway:
    resources:
      requests: {cpu: 250m}
      limits: {memory: 2Gi}
  encoder:
    resources:
      requests: {cpu: 1, memory: 1Gi}
      limits: {memory: 4Gi}
  retrieval:
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {memory: 4Gi}
  patches: {}
  feedback: {}
  completion:
    resources:
      limits: {memory: 2Gi}
  rerank:
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {memory: 2Gi}

# The Job that the gateway creates for each training.
trainer:
  image: forage-trainer:0.1.0
  # The Job fails after this long, whether it was waiting or running.
  deadlineSeconds: 90000
  resources:
    requests: {cpu: 1, memory: 2Gi}
    limits: {memory: 8Gi}

# For each store, a `url` names an outside one. Without it the chart runs a single server.
redis:
  url: ""
  image: redis:8.2
  maxmemory: 3gb
  storage: {size: 10Gi, class: ""}
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 4Gi}

sessionRedis:
  url: ""
  image: redis:8.2
  maxmemory: 256mb
  resources:
    requests: {cpu: 100m, memory: 320Mi}
    limits: {memory: 512Mi}

qdrant:
  url: ""
  # Run no server: retrieval keeps the index on its own volume, and has one replica.
  embedded: false
  image: qdrant/qdrant:v1.21.0-unprivileged
  storage: {size: 20Gi, class: ""}
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 8Gi}

# The Service in front of the gateways.
service:
  type: ClusterIP
  port: 7700
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}
  # The proxies whose X-Forwarded-For is believed. Narrow it to the range of your controller's pods.
  proxies: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]

networkPolicy:
  enabled: true
  # Who may call the API, and who may read metrics. An empty list lets in anybody.
  apiFrom: []
  metricsFrom: [{namespaceSelector: {}}]

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's dashboard sidecar picks up.
  dashboards: false
  # What your Prometheus selects by, such as `release: kube-prometheus-stack`.
  labels: {}
