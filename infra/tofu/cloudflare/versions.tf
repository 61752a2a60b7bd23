terraform {
  required_version = ">= 1.8"

  # The provider reads its token from CLOUDFLARE_API_TOKEN.
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 5.22"
    }
  }
}
