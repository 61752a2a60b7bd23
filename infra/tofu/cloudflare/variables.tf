variable "account_id" {
  description = "The Cloudflare account's id."
  type        = string
}

variable "zone_id" {
  description = "The id of the zone that holds every host. This module takes over its TLS settings and WAF rules."
  type        = string
}

variable "plan" {
  description = "The zone's plan, which decides the WAF and rate-limit rules."
  type        = string
  default     = "free"

  validation {
    condition     = contains(["free", "pro", "business", "enterprise"], var.plan)
    error_message = "Give free, pro, business or enterprise."
  }
}

variable "environments" {
  description = "One entry for each environment of wrangler.toml that you use, under the same name."
  type = map(object({
    # The default domain's hosts. Short URLs use the first.
    hosts = list(string)
    # Hosts that have links of their own, from `hopline domain set`.
    other_domains = optional(list(string), [])
    # Where the Worker reaches the origin over HTTPS.
    origin_host = string
    # Adds DNS, the routes and Logpush, which need the Worker and the bucket's key to exist.
    live = optional(bool, false)
  }))

  validation {
    condition     = length(var.environments) > 0 && alltrue([for entry in var.environments : length(entry.hosts) > 0])
    error_message = "Give at least one environment, and each at least one host."
  }

  validation {
    condition = alltrue([
      for entry in var.environments : !contains(concat(entry.hosts, entry.other_domains), entry.origin_host)
    ])
    error_message = "Give the origin a host of its own, such as origin.example.com."
  }
}

variable "logpush_key" {
  description = "An R2 access key that may write objects to the log buckets. Needed once an environment is live."
  type        = object({ id = string, secret = string })
  default     = null
  sensitive   = true
}

variable "logs_retention_days" {
  description = "How long the raw logs, with their full addresses, are kept."
  type        = number
  default     = 90
}

variable "flood_requests" {
  description = "The most requests from one address in 10 s. An office or a mobile carrier may be one address."
  type        = number
  default     = 2000
}

variable "admin_networks" {
  description = "If any are given, the only addresses or networks that may open the dashboard."
  type        = list(string)
  default     = []
}
