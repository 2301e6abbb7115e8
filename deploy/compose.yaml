# Forage on one machine, with Prometheus and Grafana. Every port is open to this machine only.
name: forage

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # It rotates. Docker's default keeps every line.
  logging: {driver: local}

services:
  forage:
    <<: *confined
    build: {context: .., target: trainer}
    init: true
    stop_grace_period: 1m
    environment:
      # For Prometheus. The services' gRPC ports stay on the container's loopback.
      FORAGE_METRICS_HOST: 0.0.0.0
    ports: ["127.0.0.1:7700:7700"]
    volumes:
      - data:/var/lib/forage
      - models:/opt/forage/models
      - downloads:/var/cache/forage
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:7700/readyz?searches=true')"]
      start_period: 10m

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../charts/forage/monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:13.3.0
    environment:
      # Anybody who reaches it may look, and nobody can sign in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/service-health.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/forage.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/forage.yaml:ro
      - ../charts/forage/monitoring/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  data:
  models:
  downloads:
  prometheus:
  grafana:
