# shellcheck shell=bash
# Fuzzing: libFuzzer on the parsers, and Schemathesis on the API.

FUZZ_TARGETS="path record logpush import"

task_fuzz() {
  local target=${1:-all} number=${2:-}
  [[ $number =~ ^([1-9][0-9]*)?$ ]] || die "'$number' is not a whole number above 0"
  case $target in
    api) fuzz_api "${number:-1}" ;;
    all) fuzz_parsers "$FUZZ_TARGETS" import "${number:-180}" ;;
    path | record) fuzz_parsers "$target" "" "${number:-180}" ;;
    logpush | import) fuzz_parsers "$target" "$target" "${number:-180}" ;;
    *) die "the targets are $FUZZ_TARGETS, all and api, but got '$target'" ;;
  esac
}

# fuzz_parsers TARGETS FEATURE SECONDS
fuzz_parsers() {
  local target seeds corpus
  need rust cc c++
  from_crates cargo-fuzz 0.13.2
  # A target that fails leaves its files behind.
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
  for target in $1; do
    say "Fuzzing $target for $3 s. The first build takes some minutes."
    corpus=$CACHE/fuzz-corpus/$target seeds=("tests/fuzz/seeds/$target")
    [ "$target" != import ] || seeds+=(tests/tests/e2e/transfer/samples)
    mkdir -p "$corpus"
    # Sanitizers need a nightly Rust.
    TMPDIR=$SCRATCH CARGO_TARGET_DIR=$CARGO_TARGET_DIR/fuzz \
      nice cargo fuzz run --dev --sanitizer none ${2:+--features "$2"} "$target" "$corpus" "${seeds[@]}" -- \
      -dict="fuzz/dictionaries/$target.dict" -max_total_time="$3" -max_len=4096 -timeout=20 \
      -verbosity=0 -print_final_stats=1
  done
}

# fuzz_api SEED
fuzz_api() {
  local port=${HOPLINE_FUZZ_PORT:-8089} hopline=$CARGO_TARGET_DIR/debug/hopline key
  need rust cc python3 curl
  require_free "$port" HOPLINE_FUZZ_PORT
  from_pypi schemathesis fuzz/api/requirements.txt
  say "Building the origin. The first time takes some minutes."
  cargo build --locked -p hopline
  DEV=$CACHE/fuzz-api
  rm -rf "$DEV" && mkdir -p "$DEV"
  # With no setting or proxy from the environment, neither side knows of any other host.
  local origin=(env -i HOPLINE_CONFIG=/dev/null HOPLINE_DATA="$DEV/data" "$hopline")
  key=$("${origin[@]}" key create fuzz --scope admin --owner api-fuzzer)
  "${origin[@]}" domain set go.example >/dev/null
  trap stop_all EXIT
  start origin "${origin[@]}" serve --listen "127.0.0.1:$port" --rate-limits off --aliases any
  await origin curl -fs --noproxy '*' "http://127.0.0.1:$port/-/ready"
  local settings=$PWD/fuzz/api
  cd "$DEV" || exit
  env -i API_KEY="$key" SCHEMATHESIS_HOOKS="$settings/hooks.py" PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0 \
    "$CACHE/schemathesis/bin/schemathesis" --config-file "$settings/schemathesis.toml" \
    run "http://127.0.0.1:$port/api/v1/openapi.json" --seed "$1"
}
