# The fleet's parts on one host, one of each. Copy env.example to .env first.
name: hopline

x-hopline: &hopline
  image: hopline
  pull_policy: never
  restart: unless-stopped
  read_only: true
  # Log files and imports are spooled here.
  volumes: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s

x-settings: &settings
  HOPLINE_DATABASE_URL: mysql://hopline:${MYSQL_PASSWORD:?see env.example}@mysql/hopline
  HOPLINE_CLICKHOUSE_URL: http://hopline:${CLICKHOUSE_PASSWORD:?see env.example}@clickhouse:8123/hopline
  HOPLINE_KAFKA_BROKERS: kafka:9092
  HOPLINE_METRICS_LISTEN: 0.0.0.0:9464
  HOPLINE_LOG_FORMAT: json

include:
  - servers.yaml

services:
  origin:
    <<: *hopline
    build: ../..
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *settings
      HOPLINE_CACHE_URL: redis://valkey
      HOPLINE_PUBLIC_URL: ${HOPLINE_PUBLIC_URL:?see env.example}
      HOPLINE_KV_URL: ${HOPLINE_KV_URL:?see env.example}
      HOPLINE_KV_TOKEN: ${HOPLINE_KV_TOKEN:?see env.example}
      HOPLINE_EDGE_SECRET: ${HOPLINE_EDGE_SECRET:?see env.example}
      HOPLINE_EDGE_SECRET_PREVIOUS: ${HOPLINE_EDGE_SECRET_PREVIOUS:-}
      HOPLINE_REQUIRE_EDGE_SECRET: "true"
    depends_on:
      mysql: { condition: service_healthy }
      valkey: { condition: service_started }
      clickhouse: { condition: service_started }

  topics:
    <<: *hopline
    command: [hopline-ingest, create-topics, --replication=1]
    restart: "no"
    environment: *settings
    depends_on:
      kafka: { condition: service_healthy }

  ingest:
    <<: *hopline
    command: [hopline-ingest, run]
    environment:
      <<: *settings
      HOPLINE_LOGS_URL: ${HOPLINE_LOGS_URL:?see env.example}
      HOPLINE_LOGS_ENDPOINT: ${HOPLINE_LOGS_ENDPOINT:?see env.example}
      HOPLINE_LOGS_ACCESS_KEY_ID: ${HOPLINE_LOGS_ACCESS_KEY_ID:?see env.example}
      HOPLINE_LOGS_SECRET_ACCESS_KEY: ${HOPLINE_LOGS_SECRET_ACCESS_KEY:?see env.example}
      AWS_EC2_METADATA_DISABLED: "true"
    depends_on:
      mysql: { condition: service_healthy }
      topics: { condition: service_completed_successfully }

  consumer:
    <<: *hopline
    command: [hopline-ingest, consume]
    environment: *settings
    depends_on:
      mysql: { condition: service_healthy }
      clickhouse: { condition: service_healthy }
      topics: { condition: service_completed_successfully }
