# What Hopline depends on. Only Prometheus publishes a port.
services:
  mysql:
    image: mysql:8.4
    restart: unless-stopped
    environment:
      MYSQL_DATABASE: hopline
      MYSQL_USER: hopline
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?see env.example}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      # Over TCP, which is off while the image sets the database up.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 10s
      start_period: 2m

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      CLUSTER_ID: aG9wbGluZS1jb21wb3NlLg
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 30s
      start_period: 2m

  clickhouse:
    image: clickhouse/clickhouse-server:26.8
    restart: unless-stopped
    environment:
      CLICKHOUSE_DB: hopline
      CLICKHOUSE_USER: hopline
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?see env.example}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse.xml:/etc/clickhouse-server/config.d/hopline.xml:ro
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://clickhouse:8123/ping"]
      interval: 10s
      start_period: 2m

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    # The error budget looks back 30 days.
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=31d
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - prometheus:/prometheus
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/rules.yml:/etc/prometheus/rules.yml:ro

volumes:
  clickhouse:
  kafka:
  mysql:
  prometheus:
