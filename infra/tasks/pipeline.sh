# shellcheck shell=bash
# `./x dev --pipeline`: clicks go through a bucket, a Kafka-protocol broker and ClickHouse's engine.

BUCKET_PORT=${HOPLINE_DEV_BUCKET_PORT:-9000}
BROKER_PORT=${HOPLINE_DEV_BROKER_PORT:-9092}
CLICKHOUSE_PORT=${HOPLINE_DEV_CLICKHOUSE_PORT:-8123}
PIPELINE_TOOLS=(make perl python3 minio)

need_durable_broker() {
  from_crates tansu 0.6.0 --features dynostore,libsql
}

prepare_pipeline() {
  require_free "$BUCKET_PORT" HOPLINE_DEV_BUCKET_PORT
  require_free "$BROKER_PORT" HOPLINE_DEV_BROKER_PORT
  require_free "$CLICKHOUSE_PORT" HOPLINE_DEV_CLICKHOUSE_PORT
  need_python_packages
  need_durable_broker
  say "Building hopline-ingest. The first time takes some minutes."
  cargo build --locked -p hopline-ingest
}

start_pipeline() {
  export HOPLINE_LOGS_URL=s3://logs HOPLINE_LOGS_ENDPOINT=http://127.0.0.1:$BUCKET_PORT HOPLINE_POLL_SECONDS=1
  export HOPLINE_LOGS_ACCESS_KEY_ID=hopline HOPLINE_LOGS_SECRET_ACCESS_KEY=local-development-only
  export HOPLINE_KAFKA_BROKERS=127.0.0.1:$BROKER_PORT HOPLINE_CLICKHOUSE_URL=http://127.0.0.1:$CLICKHOUSE_PORT
  export AWS_EC2_METADATA_DISABLED=true
  local broker=tcp://$HOPLINE_KAFKA_BROKERS
  local s3=(curl -fsS --aws-sigv4 aws:amz:us-east-1:s3 -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD'
    --user "$HOPLINE_LOGS_ACCESS_KEY_ID:$HOPLINE_LOGS_SECRET_ACCESS_KEY")

  mkdir -p "$DEV/bucket/logs"
  start bucket env MINIO_ROOT_USER="$HOPLINE_LOGS_ACCESS_KEY_ID" MINIO_ROOT_PASSWORD="$HOPLINE_LOGS_SECRET_ACCESS_KEY" \
    MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off \
    minio server --address "127.0.0.1:$BUCKET_PORT" --certs-dir "$DEV/bucket-certs" "$DEV/bucket"
  start broker in_dev_folder tansu broker --storage-engine sqlite://broker.db \
    --listener-url "$broker" --advertised-listener-url "$broker"
  start clickhouse python3 infra/dev/clickhouse_server.py "$CLICKHOUSE_PORT" "$DEV/clickhouse"
  await bucket "${s3[@]}" "$HOPLINE_LOGS_ENDPOINT/logs"
  await broker hopline-ingest create-topics --partitions 3 --replication 1
  await clickhouse curl -fs "$HOPLINE_CLICKHOUSE_URL" -d 'SELECT 1'
  start ingest hopline-ingest run
  start consumer hopline-ingest consume

  # shellcheck disable=SC2034 # Both are read in dev.sh.
  DELIVER_LOG=("${s3[@]}" "$HOPLINE_LOGS_ENDPOINT/logs/" --upload-file) PIPELINE_GREETING="
  Kafka       $HOPLINE_KAFKA_BROKERS, with the topics hopline.clicks and hopline.totals
  ClickHouse  $HOPLINE_CLICKHOUSE_URL
  The stream  $(command -v hopline-ingest) tail --kafka-brokers $HOPLINE_KAFKA_BROKERS"
}

in_dev_folder() { cd "$DEV" && exec "$@"; }
