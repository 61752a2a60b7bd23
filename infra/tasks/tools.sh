# shellcheck shell=bash
# Finds the tools that a task needs, and installs the missing ones into a cache outside the checkout.
# Written for macOS's bash 3.2 too.

CACHE=${HOPLINE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hopline}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
export WRANGLER_SEND_METRICS=false WRANGLER_SEND_ERROR_REPORTS=false WRANGLER_HIDE_BANNER=true
export CLOUDFLARE_CF_FETCH_ENABLED=false NPM_CONFIG_UPDATE_NOTIFIER=false

say() { printf '\033[1m==> %s\033[0m\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2 && exit 1; }
have() { command -v "$1" >/dev/null; }

at_least() { [ "$(printf '%s\n%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n | head -n 1)" = "$2" ]; }

# Whether this machine has a usable copy of a tool.
usable() {
  case $1 in
    rust) have cargo && at_least "$(rustc --version | cut -d' ' -f2)" 1.95 ;;
    rustfmt) cargo fmt --version >/dev/null 2>&1 ;;
    clippy) cargo clippy --version >/dev/null 2>&1 ;;
    wasm-rust) [ -d "$(rustc --print sysroot 2>/dev/null)/lib/rustlib/wasm32-unknown-unknown" ] ;;
    node) have node && have npm && at_least "$(node --version | tr -d v)" 22.19 ;;
    wasm-opt) have wasm-opt && at_least "$(wasm-opt --version | cut -d' ' -f3)" 121 ;;
    python3) python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ;;
    *) have "$1" ;;
  esac
}

# The conda-forge packages that provide a tool; nothing if the user must install it.
conda_packages() {
  case $1 in
    wasm-rust) echo rust=1.96 rust-std-wasm32-unknown-unknown=1.96 ;;
    node) echo nodejs=24 ;;
    wasm-opt) echo binaryen ;;
    python3) echo python=3.12 ;;
    minio) echo minio-server ;;
    mysqld) echo mysql-server=8 ;;
    tofu) echo opentofu ;;
    valkey-server | shellcheck | kustomize | docker-compose | k6 | nginx | wrk | make | perl) echo "$1" ;;
  esac
}

advice() {
  case $1 in
    rust) echo "Rust 1.95 or later (https://rustup.rs)" ;;
    rustfmt | clippy) echo "$1 (rustup component add $1)" ;;
    wasm-rust) echo "Rust's wasm target (rustup target add wasm32-unknown-unknown)" ;;
    node) echo "Node.js 22.19 or later, with npm" ;;
    wasm-opt) echo "wasm-opt, from binaryen 121 or later" ;;
    python3) echo "Python 3.10 or later, with venv" ;;
    mysqld) echo "MySQL 8.4 (mysqld)" ;;
    tofu) echo "OpenTofu (tofu)" ;;
    cc) echo "a C compiler" ;;
    c++) echo "a C++ compiler" ;;
    *) echo "$1" ;;
  esac
}

# need TOOL...: makes each tool available, or stops with the whole list of what is missing.
need() {
  local tool absent="" missing="" hint=""
  for tool in "$@"; do
    usable "$tool" && continue
    if [ -z "$(conda_packages "$tool")" ]; then
      missing+="  - $(advice "$tool")"$'\n'
    elif [ -f "$CACHE/$tool/.complete" ] || have micromamba; then
      absent+=" $tool"
    else
      missing+="  - $(advice "$tool") *"$'\n'
      hint="* Or install micromamba, and ./x fetches these by itself."
    fi
  done
  [ -z "$missing" ] || die "install these first:"$'\n'"$missing$hint"
  mkdir -p "$CACHE"
  for tool in $absent; do
    from_conda "$tool"
  done
  claim_target_folder
}

from_conda() {
  local prefix=$CACHE/$1
  if [ ! -f "$prefix/.complete" ]; then
    say "Installing $1 from conda-forge into $prefix"
    rm -rf "$prefix"
    # shellcheck disable=SC2046 # One word per package.
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge $(conda_packages "$1") >&2
    touch "$prefix/.complete"
  fi
  case $1 in
    wasm-rust) ;; # Native crates keep the machine's Rust; see wasm_cargo.
    node | wasm-opt | python3) PATH=$prefix/bin:$PATH ;; # Ahead of a copy that is too old.
    *) PATH=$PATH:$prefix/bin ;;
  esac
}

# from_crates CRATE VERSION [cargo install flags]: builds a tool once and puts it on the PATH.
from_crates() {
  local root=$CACHE/$1-$2
  if [ ! -s "$root/.crates.toml" ]; then
    say "Building $1 $2 into $root. This takes some minutes, once."
    (unset CARGO_TARGET_DIR && cargo install "$1" --version "$2" --locked --debug --root "$root" "${@:3}")
  fi
  PATH=$root/bin:$PATH
}

# from_pypi NAME REQUIREMENTS: keeps an environment of exactly those packages.
from_pypi() {
  local venv=$CACHE/$1
  if ! cmp -s "$2" "$venv/requirements.txt"; then
    say "Installing $2 into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$2" >&2
    cp "$2" "$venv/requirements.txt"
  fi
}

need_python_packages() {
  from_pypi python-packages infra/dev/requirements.txt
  PATH=$CACHE/python-packages/bin:$PATH
}

# conda-forge has no Chromium, so it comes from the system.
need_chromium() {
  local name
  for name in "${HOPLINE_TEST_CHROMIUM:-chromium}" chromium-browser google-chrome \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    HOPLINE_TEST_CHROMIUM=$(command -v "$name") && export HOPLINE_TEST_CHROMIUM && return
  done
  if [ "$(id -u)" != 0 ] || ! have apt-get; then
    die "install Chromium or Chrome first, or name it in HOPLINE_TEST_CHROMIUM"
  fi
  say "Installing Chromium with apt-get"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation >&2
  HOPLINE_TEST_CHROMIUM=$(command -v chromium)
  export HOPLINE_TEST_CHROMIUM
}

# conda-forge's Prometheus lacks promtool. Debian's package is only unpacked, since installing it starts a server.
need_promtool() {
  local prefix=$CACHE/prometheus-deb
  have promtool && return
  if [ ! -f "$prefix/.complete" ]; then
    have apt-get || die "install promtool first; it comes with Prometheus"
    say "Unpacking the system's Prometheus package into $prefix"
    rm -rf "$prefix" && mkdir -p "$prefix"
    [ "$(id -u)" != 0 ] || apt-get update -qq >&2
    # Newer releases give promtool a package of its own.
    (cd "$prefix" && { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } && dpkg-deb -x ./*.deb .) >&2
    touch "$prefix/.complete"
  fi
  PATH=$PATH:$prefix/usr/bin
}

need_node_modules() {
  if [ ! -f node_modules/.package-lock.json ] || [ package-lock.json -nt node_modules/.package-lock.json ]; then
    say "Installing wrangler and the other npm packages"
    npm ci --loglevel=error >&2
  fi
  PATH=$PWD/node_modules/.bin:$PATH
}

wasm_cargo() {
  local path=$PATH
  usable wasm-rust || path=$CACHE/wasm-rust/bin:$PATH
  PATH=$path CARGO_TARGET_DIR=$CARGO_TARGET_DIR/wasm cargo "$@"
}

# Cargo judges freshness by file times, so it could take another checkout's build for this one's.
claim_target_folder() {
  local owner=$CARGO_TARGET_DIR/.checkout
  if [ -f "$owner" ] && [ "$(cat "$owner")" != "$PWD" ]; then
    find "$CARGO_TARGET_DIR" -maxdepth 5 -path '*/.fingerprint/hopline*' -prune -exec rm -rf {} +
  fi
  mkdir -p "$CARGO_TARGET_DIR"
  echo "$PWD" >"$owner"
}
