apiVersion: 1
providers:
  - name: Forage
    type: file
    options: {path: /etc/grafana/dashboards}
