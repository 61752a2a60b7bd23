locals {
  logs_path = "requests"
}

resource "cloudflare_logpush_job" "visits" {
  for_each = local.live_environments

  zone_id = var.zone_id
  name    = "hopline-${each.key}"
  dataset = "http_requests"
  enabled = true

  destination_conf = format(
    "r2://%s/%s/{DATE}?account-id=%s&access-key-id=%s&secret-access-key=%s",
    cloudflare_r2_bucket.logs[each.key].name, local.logs_path, var.account_id,
    try(var.logpush_key.id, ""), try(var.logpush_key.secret, ""),
  )

  # The Worker's own requests to KV and the origin are logged too, and would be billed.
  filter = jsonencode({
    where = {
      and = [
        { key = "ClientRequestSource", operator = "eq", value = "eyeball" },
        { key = "ClientRequestHost", operator = "in", value = local.hosts_of[each.key] },
      ]
    }
  })

  output_options = {
    output_type      = "ndjson"
    timestamp_format = "unixnano"
    # Totals are exact only if every line arrives.
    sample_rate = 1
    # Exactly the fields that the parser reads.
    field_names = [
      "ClientCity",
      "ClientCountry",
      "ClientIP",
      "ClientRequestHost",
      "ClientRequestMethod",
      "ClientRequestPath",
      "ClientRequestReferer",
      "ClientRequestSource",
      "ClientRequestUserAgent",
      "EdgeColoCode",
      "EdgeResponseStatus",
      "EdgeStartTimestamp",
      "EdgeTimeToFirstByteMs",
      "VerifiedBotCategory",
      "WorkerScriptName",
      "WorkerSubrequestCount",
    ]
  }

  lifecycle {
    precondition {
      condition     = var.logpush_key != null
      error_message = "Set logpush_key to an R2 access key that may write to the log bucket."
    }
  }
}
