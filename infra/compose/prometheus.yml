global:
  scrape_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: hopline-origin
    static_configs: [{ targets: ["origin:9464"] }]
  - job_name: hopline-ingest
    static_configs: [{ targets: ["ingest:9464"] }]
  - job_name: hopline-consumer
    static_configs: [{ targets: ["consumer:9464"] }]
