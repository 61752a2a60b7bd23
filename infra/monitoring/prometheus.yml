# An example. The rules rely on the job names; drop the jobs that you do not run.
global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

# Each target is a process's `metrics_listen`.
scrape_configs:
  - job_name: hopline-origin
    static_configs:
      - targets: ["127.0.0.1:9464"]
  - job_name: hopline-ingest
    static_configs:
      - targets: ["127.0.0.1:9465"]
  - job_name: hopline-consumer
    static_configs:
      - targets: ["127.0.0.1:9466"]
