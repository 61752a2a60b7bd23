# shellcheck shell=bash
# Every check that CI runs.

task_test() {
  need "${WORKER_TOOLS[@]}" rustfmt clippy shellcheck
  build_worker
  [ $# -gt 0 ] || lint
  say "Building and running the tests. The first build takes some minutes."
  cargo test --locked --workspace "$@"
}

lint() {
  say "Checking format and lints"
  cargo fmt --all --check
  shellcheck --external-sources --check-sourced x .ci/run
  biome ci --error-on-warnings --colors=off
  tsc
  cargo clippy --locked --workspace --all-targets -- -D warnings
  wasm_cargo clippy --locked -p hopline-worker --target wasm32-unknown-unknown -- -D warnings
}
