locals {
  # A check of the shared host would follow the failover, and so test whichever CDN is in use.
  cdns = {
    cloudflare = { target = "${var.host}.cdn.cloudflare.net", probe = var.probe_host }
    cloudfront = { target = aws_cloudfront_distribution.short.domain_name, probe = aws_cloudfront_distribution.short.domain_name }
  }
}

resource "aws_route53_record" "probe" {
  zone_id = var.zone_id
  name    = var.probe_host
  type    = "CNAME"
  records = ["${var.probe_host}.cdn.cloudflare.net"]
  ttl     = 300
}

# A link rather than /-/health: the Worker answers it with the origin down, and that is no time to leave it.
resource "aws_route53_health_check" "cdn" {
  for_each = local.cdns

  type              = "HTTPS"
  fqdn              = each.value.probe
  port              = 443
  resource_path     = "/${var.probe_code}"
  enable_sni        = true
  request_interval  = 30
  failure_threshold = 2
  tags              = { Name = "hopline-${each.key}" }

  depends_on = [aws_route53_record.probe]
}

resource "aws_route53_record" "short" {
  for_each = local.cdns

  zone_id         = var.zone_id
  name            = var.host
  type            = "CNAME"
  records         = [each.value.target]
  ttl             = 60
  set_identifier  = each.key
  health_check_id = aws_route53_health_check.cdn[each.key].id

  weighted_routing_policy {
    weight = var.weights[each.key]
  }
}
