variable "zone_id" {
  description = "The Route 53 zone that is authoritative for both hosts."
  type        = string
}

variable "host" {
  description = "The default domain's host. It gets CNAME records, so it cannot be the zone's apex."
  type        = string
}

variable "origin_host" {
  description = "Where CloudFront reaches the origin over HTTPS. It must not pass through Cloudflare."
  type        = string
}

variable "probe_host" {
  description = "Another host of the default domain, which always leads to the Worker."
  type        = string
}

variable "probe_code" {
  description = "The code of a plain, published link that the health checks visit."
  type        = string
}

variable "weights" {
  description = "Each CDN's share of DNS answers. One with 0 is used only while the other is unhealthy."
  type        = object({ cloudflare = number, cloudfront = number })
  default     = { cloudflare = 100, cloudfront = 0 }

  validation {
    condition     = alltrue([for weight in values(var.weights) : weight >= 0 && weight <= 255])
    error_message = "A weight is 0 to 255."
  }
}
