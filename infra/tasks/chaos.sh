# shellcheck shell=bash
# The whole stack under load and faults; see docs/faults.md.

task_chaos() {
  need "${WORKER_TOOLS[@]}" make perl minio mysqld valkey-server
  need_durable_broker
  build_worker
  say "Building the binaries. The first time takes some minutes."
  cargo build --locked --workspace --bins
  # In this shell's place, so that a signal reaches the process that ends the servers.
  HOPLINE_TEST_BINARIES=${HOPLINE_TEST_BINARIES:-$CARGO_TARGET_DIR/debug} exec "$CARGO_TARGET_DIR/debug/chaos" "$@"
}
