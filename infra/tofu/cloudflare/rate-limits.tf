# These stop a request before the Worker is billed for it. Hopline's own limits are finer.
locals {
  # Free allows one rule, of 10 s and on the path alone. Pro allows two, and Business can count by status.
  rate_limit_count = { free = 1, pro = 2, business = 3, enterprise = 3 }[var.plan]
  rate_limits = [
    {
      description = "Floods"
      expression  = var.plan == "free" ? "starts_with(http.request.uri.path, \"/\")" : local.is_ours
      limit       = { requests_per_period = var.flood_requests, period = 10, mitigation_timeout = 10 }
    },
    {
      description = "Sign-ins and reports"
      expression  = "${local.is_ours} and http.request.uri.path in {\"/admin/sign-in\" \"/-/report\"}"
      limit       = { requests_per_period = 30, period = 60, mitigation_timeout = 600 }
    },
    {
      description = "Wrong API keys"
      expression  = "${local.is_ours} and ${local.is_api}"
      limit = {
        requests_per_period = 100
        period              = 60
        mitigation_timeout  = 60
        counting_expression = "${local.is_ours} and ${local.is_api} and http.response.code eq 401"
      }
    },
  ]
}

resource "cloudflare_ruleset" "rate_limits" {
  zone_id = var.zone_id
  name    = "Hopline's rate limits"
  kind    = "zone"
  phase   = "http_ratelimit"
  rules = [for rule in slice(local.rate_limits, 0, local.rate_limit_count) : {
    description = rule.description
    expression  = rule.expression
    action      = "block"
    ratelimit   = merge(rule.limit, { characteristics = ["cf.colo.id", "ip.src"] })
  }]
}
