global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: ninegrid
    static_configs:
      # One address for each process that runs engines, and for each `ninegrid host`.
      - targets: ["127.0.0.1:9464"]
