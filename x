#!/usr/bin/env bash
# Hopline's one task script. Each task lives in infra/tasks and installs what it needs.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'USAGE'
Usage: ./x TASK

  dev [FLAGS]      Run the origin and the Worker here. --demo adds sample links and clicks,
                   and --pipeline a bucket, Kafka and ClickHouse
  test [ARGS]      Run every check; with ARGS, only `cargo test ARGS`
  build            Put release builds in dist/
  deploy ENV       Upload the Worker to staging or production. --dry-run only builds and checks it
  bench [NAME]     Measure edge, origin, mint, latency, soak, ingest, stats, backfill, abuse, scale or import
  fuzz [NAME] [N]  Fuzz path, record, logpush, import or all for N seconds each, or api with the seed N
  chaos [PART…]    Kill and freeze each part of a local stack under load, then check that nothing was lost
  worker           Build the Worker into edge/worker/build
USAGE
}

source infra/tasks/tools.sh
source infra/tasks/build.sh
source infra/tasks/chaos.sh
source infra/tasks/deploy.sh
source infra/tasks/dev.sh
source infra/tasks/fuzz.sh
source infra/tasks/pipeline.sh
source infra/tasks/test.sh

case "${1:-help}" in
  dev | test | build | deploy | bench | chaos | fuzz | worker) "task_$1" "${@:2}" ;;
  help | -h | --help) usage ;;
  *) usage >&2 && die "there is no task called '$1'" ;;
esac
