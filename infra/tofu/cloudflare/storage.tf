resource "cloudflare_workers_kv_namespace" "links" {
  for_each = var.environments

  account_id = var.account_id
  title      = "hopline-${each.key}"
}

resource "cloudflare_r2_bucket" "logs" {
  for_each = var.environments

  account_id = var.account_id
  name       = "hopline-${each.key}-logs"
}

resource "cloudflare_r2_bucket_lifecycle" "logs" {
  for_each = var.environments

  account_id  = var.account_id
  bucket_name = cloudflare_r2_bucket.logs[each.key].name
  rules = [{
    id         = "retention"
    enabled    = true
    conditions = { prefix = "" }
    delete_objects_transition = {
      condition = { type = "Age", max_age = var.logs_retention_days * 86400 }
    }
    abort_multipart_uploads_transition = {
      condition = { type = "Age", max_age = 86400 }
    }
  }]
}
