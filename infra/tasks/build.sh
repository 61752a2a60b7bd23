# shellcheck shell=bash
# Builds: the Worker bundle, the release artefacts and the benchmarks.

WORKER_TOOLS=(rust cc wasm-rust wasm-opt node)

task_worker() {
  need "${WORKER_TOOLS[@]}"
  build_worker
}

task_build() {
  need "${WORKER_TOOLS[@]}" make perl
  build_worker
  say "Building the release binaries. The first time takes some minutes."
  cargo build --locked --release -p hopline -p hopline-ingest -p hopline-bench
  mkdir -p dist/worker
  install "$CARGO_TARGET_DIR"/release/hopline{,-ingest} dist/
  cp edge/worker/build/index.js edge/worker/build/index_bg.wasm dist/worker/
  # With no build step, so that bindings and variables can be changed and deployed without Rust.
  sed -e 's|^main = .*|main = "index.js"|' -e '/^\[build\]/,/^$/d' -e '/^# What .\.\/x dev/,$d' \
    wrangler.toml >dist/worker/wrangler.toml
  say "Built dist/"
}

task_bench() {
  need "${WORKER_TOOLS[@]}" "${PIPELINE_TOOLS[@]}" wrk nginx gzip
  need_python_packages
  task_build
  HOPLINE_TEST_BINARIES=$PWD/dist "$CARGO_TARGET_DIR/release/hopline-bench" "$@"
}

build_worker() {
  local out=edge/worker/build wasm=$CARGO_TARGET_DIR/wasm/wasm32-unknown-unknown/worker/hopline_worker.wasm
  need_node_modules
  say "Building the Worker"
  wasm_cargo build --locked -p hopline-worker --target wasm32-unknown-unknown --profile worker
  if [ ! $out/index.js -nt "$wasm" ] || [ ! $out/index.js -nt edge/worker/entry.ts ]; then
    wasm_cargo run --locked --quiet -p hopline-bindgen -- "$wasm" $out/bindings
    wasm-opt -O3 --strip-debug $out/bindings/index_bg.wasm -o $out/index_bg.wasm
    esbuild edge/worker/entry.ts --bundle --format=esm --minify --log-level=warning \
      '--external:*.wasm' '--external:cloudflare:*' --outfile=$out/index.js
  fi
}
