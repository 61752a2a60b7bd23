locals {
  is_ours  = "http.host in {${join(" ", formatlist("%q", flatten(values(local.hosts_of))))}}"
  is_api   = "starts_with(http.request.uri.path, \"/api/\")"
  is_admin = "(http.request.uri.path eq \"/admin\" or starts_with(http.request.uri.path, \"/admin/\"))"

  # No rule sets a challenge: link previews and API clients cannot solve one.
  blocked = merge(
    {
      "Methods that only the API takes" = "not ${local.is_api} and not http.request.method in {\"GET\" \"HEAD\" \"POST\"}"
      "Scanners' usual paths"           = "http.request.uri.path in {\"/.env\" \"/.git/config\" \"/wp-login.php\" \"/xmlrpc.php\"}"
    },
    length(var.admin_networks) == 0 ? {} : {
      "The dashboard from elsewhere" = "${local.is_admin} and not ip.src in {${join(" ", var.admin_networks)}}"
    },
  )
}

resource "cloudflare_ruleset" "custom" {
  zone_id = var.zone_id
  name    = "Hopline's custom rules"
  kind    = "zone"
  phase   = "http_request_firewall_custom"
  rules = [for description, expression in local.blocked : {
    description = description
    expression  = "${local.is_ours} and ${expression}"
    action      = "block"
  }]
}

resource "cloudflare_ruleset" "managed" {
  count = var.plan == "free" ? 0 : 1

  zone_id = var.zone_id
  name    = "Hopline's managed rules"
  kind    = "zone"
  phase   = "http_request_firewall_managed"
  rules = [{
    description = "The Cloudflare Managed Ruleset"
    # The API's bodies hold other sites' URLs, which can look like attacks.
    expression        = "${local.is_ours} and not ${local.is_api}"
    action            = "execute"
    action_parameters = { id = "efb7b8c949ac4650a09736fc376e9aee" }
  }]
}
