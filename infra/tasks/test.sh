# shellcheck shell=bash
# Every check that CI runs.

task_test() {
  need "${WORKER_TOOLS[@]}" "${PIPELINE_TOOLS[@]}" mysqld valkey-server rustfmt clippy shellcheck
  need_python_packages
  need_chromium
  need_promtool
  [ -z "${HOPLINE_TEST_DURABLE_BROKER:-}" ] || need_durable_broker
  build_worker
  if [ $# -eq 0 ]; then
    lint
    check_deployment
    check_monitoring
  fi
  say "Building and running the tests. The first build takes some minutes."
  # Also builds the binaries that the end-to-end tests run, which `cargo test` alone would not.
  cargo build --locked --workspace --all-targets
  [ "$*" != browser ] || { test_in_browser; return; }
  cargo test --locked --workspace "$@"
  [ $# -eq 0 ] || return 0
  test_in_browser
  say "Running the end-to-end tests again, on MySQL"
  "$CARGO_TARGET_DIR/debug/with-mysql" cargo test --locked --workspace --test e2e
}

test_in_browser() {
  say "Testing the dashboard in Chromium"
  PATH=$CARGO_TARGET_DIR/debug:$PATH node --test --test-timeout=600000 tests/browser/dashboard.test.ts
}

lint() {
  say "Checking format and lints"
  cargo fmt --all --check
  rustfmt --edition 2024 --check fuzz/targets/*.rs
  shellcheck --external-sources --check-sourced x .ci/run
  biome ci --error-on-warnings --colors=off
  tsc
  tsc --project infra/dev
  tsc --project infra/load
  tsc --project origin/server/assets
  local python=(infra/dev docs/examples) settings=infra/dev/pyproject.toml
  ruff check --no-cache --config $settings "${python[@]}" fuzz/api
  ruff format --no-cache --config $settings --check "${python[@]}" fuzz/api
  mypy --cache-dir "$CACHE/mypy" --config-file $settings "${python[@]}"
  cargo clippy --locked --workspace --all-targets -- -D warnings
  wasm_cargo clippy --locked -p hopline-worker --target wasm32-unknown-unknown -- -D warnings
}

check_monitoring() {
  say "Testing the alert rules"
  promtool check config infra/monitoring/prometheus.yml
  promtool test rules infra/monitoring/*.test.yml
}
