# The Worker sends the HSTS header itself.
resource "cloudflare_zone_setting" "tls" {
  for_each = {
    always_use_https = "on"
    min_tls_version  = "1.2"
    ssl              = "strict"
    tls_1_3          = "on"
  }

  zone_id    = var.zone_id
  setting_id = each.key
  value      = each.value
}
