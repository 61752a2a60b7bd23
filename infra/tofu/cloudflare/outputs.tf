output "settings" {
  description = "For each environment, the values of Hopline's settings."
  value = { for name, entry in var.environments : name => {
    public_url          = "https://${entry.hosts[0]}"
    kv_url              = "https://api.cloudflare.com/client/v4/accounts/${var.account_id}/storage/kv/namespaces/${cloudflare_workers_kv_namespace.links[name].id}"
    logs_url            = "r2://${cloudflare_r2_bucket.logs[name].name}/${local.logs_path}"
    logs_endpoint       = "https://${var.account_id}.r2.cloudflarestorage.com"
    logs_retention_days = var.logs_retention_days
  } }
}

output "wrangler" {
  description = "For each environment, the values for its section of wrangler.toml."
  value = { for name, entry in var.environments : name => {
    ORIGIN_URL    = "https://${entry.origin_host}"
    DEFAULT_HOSTS = join(",", entry.hosts)
    id            = cloudflare_workers_kv_namespace.links[name].id
  } }
}
