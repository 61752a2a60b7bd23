# shellcheck shell=bash
# The local stack: the origin, and the Worker under `wrangler dev`.

DEV=${HOPLINE_DEV_DIR:-$PWD/.dev}
ORIGIN_PORT=${HOPLINE_DEV_ORIGIN_PORT:-8080}
EDGE_PORT=${HOPLINE_DEV_EDGE_PORT:-8787}
ORIGIN=http://127.0.0.1:$ORIGIN_PORT
EDGE=http://127.0.0.1:$EDGE_PORT
STARTED=""
# The command that each log file is given to.
DELIVER_LOG=(hopline clicks load)
PIPELINE_GREETING=""

task_dev() {
  local flag pipeline="" demo=""
  for flag in "$@"; do
    case $flag in
      --pipeline) pipeline=yes ;;
      --demo) demo=yes ;;
      *) die "dev takes only --demo and --pipeline, but got '$flag'" ;;
    esac
  done
  need "${WORKER_TOOLS[@]}" ${pipeline:+"${PIPELINE_TOOLS[@]}"} curl
  require_free "$ORIGIN_PORT" HOPLINE_DEV_ORIGIN_PORT
  require_free "$EDGE_PORT" HOPLINE_DEV_EDGE_PORT
  [ -z "$pipeline" ] || prepare_pipeline
  build_worker
  say "Building the origin. The first time takes some minutes."
  cargo build --locked -p hopline
  PATH=$CARGO_TARGET_DIR/debug:$PATH

  mkdir -p "$DEV"
  export HOPLINE_DATA=$DEV/data HOPLINE_EDGE_SECRET=local-development-only
  unset HOPLINE_DATABASE_URL HOPLINE_KV_TOKEN HOPLINE_CLICKHOUSE_URL
  # A hopline.toml meant for a real deployment must not reach this stack.
  export HOPLINE_CONFIG=/dev/null
  trap stop_all EXIT
  trap 'exit 0' INT TERM HUP
  [ -z "$pipeline" ] || start_pipeline
  start edge run_edge
  local kv=$EDGE/cdn-cgi/local/explorer/api/storage/kv/namespaces/hopline-local
  await edge curl -fs "$kv/keys"
  start origin hopline serve --listen "127.0.0.1:$ORIGIN_PORT" --public-url "$EDGE" --kv-url "$kv"
  await origin curl -fs "$ORIGIN/-/ready"
  [ -s "$DEV/key" ] || (umask 077 && hopline key create dev --scope admin >"$DEV/key")
  [ -z "$demo" ] || node infra/dev/demo.ts "$ORIGIN" "$(cat "$DEV/key")"
  greet
  wait
}

run_edge() {
  trap : TERM # Stays until the last log file is delivered.
  wrangler dev -c wrangler.toml -c infra/dev/tail.toml --env local --port "$EDGE_PORT" --inspector-port 0 \
    --var "ORIGIN_URL:$ORIGIN" --var "EDGE_SECRET:$HOPLINE_EDGE_SECRET" \
    --persist-to "$DEV/wrangler" --show-interactive-dev-session=false 2>&1 |
    node infra/dev/logpush.ts "$DEV/logpush" "${DELIVER_LOG[@]}"
}

greet() {
  cat <<GREETING

Hopline is running. Ctrl-C stops it; links are kept in $DEV.

  Dashboard   $EDGE/admin
  Edge        $EDGE
  Origin      $ORIGIN (process $(cat "$DEV/origin.pid"))
  API key     $(cat "$DEV/key")
  Logs        $DEV/*.log$PIPELINE_GREETING

Make a link:

  curl $EDGE/api/v1/shorten -H 'Authorization: Bearer $(cat "$DEV/key")' -d '{"longUrl": "https://example.com/"}'

Open its shortUrl, and see the clicks (curl counts as a bot):

  curl $EDGE/api/v1/stats -H 'Authorization: Bearer $(cat "$DEV/key")'

GREETING
}

port_is_open() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

require_free() {
  ! port_is_open "$1" || die "port $1 is in use. Stop what listens there, or set $2."
}

# start NAME COMMAND...: runs a part in a process group of its own, so that its children can be stopped too.
start() {
  set -m
  "${@:2}" >"$DEV/$1.log" 2>&1 </dev/null &
  set +m
  echo $! >"$DEV/$1.pid"
  STARTED="$! $STARTED"
}

# await NAME COMMAND...: waits until the command succeeds, for as long as the part lives.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}" >/dev/null 2>&1; do
    if ! kill -0 "$(cat "$DEV/$1.pid")" 2>/dev/null || [ $SECONDS -gt $deadline ]; then
      tail -n 20 "$DEV/$1.log" >&2
      die "the $1 did not start; its log is $DEV/$1.log"
    fi
    sleep 0.2
  done
}

# Last started, first stopped: the origin finishes publishing while the edge is still there.
stop_all() {
  local group
  trap '' INT TERM HUP
  for group in $STARTED; do
    kill -TERM -- "-$group" 2>/dev/null || true
    wait "$group" 2>/dev/null || true
  done
}
