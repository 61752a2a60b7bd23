# shellcheck shell=bash
# Deploying the Worker, and the checks on the deployment files.

task_deploy() {
  local word environment="" dry_run="" usage="usage: ./x deploy staging|production [--dry-run]"
  for word in "$@"; do
    case $word in
      --dry-run) dry_run=yes ;;
      staging | production)
        [ -z "$environment" ] || die "name one environment; $usage"
        environment=$word
        ;;
      *) die "deploy does not take '$word'; $usage" ;;
    esac
  done
  [ -n "$environment" ] || die "name an environment; $usage"
  [ -n "$dry_run" ] || refuse_placeholders "$environment"
  need "${WORKER_TOOLS[@]}"
  need_node_modules
  wrangler deploy --env "$environment" ${dry_run:+--dry-run}
}

refuse_placeholders() {
  local lines
  lines=$(awk -v table="[env.$1" '
    /^\[/ { inside = index($0, table "]") || index($0, table ".") }
    { setting = $0; sub(/#.*/, "", setting) }
    inside && setting ~ /REPLACE_ME|[".\/,]example\.com[",\/:]/ { print "  line " NR ": " $0 }
  ' wrangler.toml)
  [ -z "$lines" ] || die "wrangler.toml still has placeholders under [env.$1]:
$lines
Put in your origin's address, your short hosts and your KV namespace's id. This prints them:
  tofu -chdir=infra/tofu/cloudflare output wrangler"
}

check_deployment() {
  need tofu kustomize docker-compose
  say "Checking the deployment files"
  tofu fmt -check -diff -recursive infra/tofu
  check_manifests
  # shellcheck disable=SC2046 # One word for each variable that the example leaves to be filled in.
  env $(sed -n 's/=$/=unused/p' infra/compose/env.example) docker-compose --file infra/compose/compose.yaml config --quiet
  task_deploy staging --dry-run
  task_deploy production --dry-run
}

# As committed, and with the optional component.
check_manifests() (
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  cp -R infra/kubernetes/. "$copy"
  cd "$copy" && kustomize build >/dev/null && kustomize edit add component scheduled-jobs && kustomize build >/dev/null
)
