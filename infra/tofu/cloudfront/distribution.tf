# The origin counts these clicks, so it must see every one.
data "aws_cloudfront_cache_policy" "none" {
  name = "Managed-CachingDisabled"
}

# The origin then sees its own host, which means the default domain, and needs no other certificate.
data "aws_cloudfront_origin_request_policy" "all_but_host" {
  name = "Managed-AllViewerExceptHostHeader"
}

resource "aws_cloudfront_distribution" "short" {
  comment         = "Hopline, while Cloudflare is down"
  enabled         = true
  aliases         = [var.host]
  is_ipv6_enabled = true
  http_version    = "http2and3"

  # It sends no edge secret: the origin would leave such visits to Cloudflare's logs, which never see them.
  origin {
    origin_id   = "hopline"
    domain_name = var.origin_host

    custom_origin_config {
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "https-only"
      origin_ssl_protocols   = ["TLSv1.2"]
      origin_read_timeout    = 60
    }
  }

  default_cache_behavior {
    target_origin_id         = "hopline"
    viewer_protocol_policy   = "redirect-to-https"
    allowed_methods          = ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"]
    cached_methods           = ["GET", "HEAD"]
    cache_policy_id          = data.aws_cloudfront_cache_policy.none.id
    origin_request_policy_id = data.aws_cloudfront_origin_request_policy.all_but_host.id
  }

  viewer_certificate {
    acm_certificate_arn      = aws_acm_certificate_validation.short.certificate_arn
    minimum_protocol_version = "TLSv1.2_2021"
    ssl_support_method       = "sni-only"
  }

  restrictions {
    geo_restriction {
      restriction_type = "none"
    }
  }
}
