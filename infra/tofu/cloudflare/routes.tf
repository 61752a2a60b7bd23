locals {
  hosts_of          = { for name, entry in var.environments : name => concat(entry.hosts, entry.other_domains) }
  live_environments = { for name, entry in var.environments : name => entry if entry.live }
  environment_of    = merge([for name in keys(local.live_environments) : { for host in local.hosts_of[name] : host => name }]...)
}

# `./x deploy` uploads the Worker under this name, and sets no route.
resource "cloudflare_workers_route" "visits" {
  for_each = local.environment_of

  zone_id = var.zone_id
  pattern = "${each.key}/*"
  script  = "hopline-${each.value}"
}

# A route runs only on a proxied record.
resource "cloudflare_dns_record" "short" {
  for_each = local.environment_of

  zone_id = var.zone_id
  name    = each.key
  type    = "CNAME"
  content = var.environments[each.value].origin_host
  proxied = true
  ttl     = 1 # Automatic.

  depends_on = [cloudflare_workers_route.visits]
}
