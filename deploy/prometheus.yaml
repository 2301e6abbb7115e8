global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: forage
    static_configs:
      - targets: ["forage:7750", "forage:7751", "forage:7752", "forage:7753", "forage:7754", "forage:7755", "forage:7756"]
