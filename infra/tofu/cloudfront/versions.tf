terraform {
  required_version = ">= 1.8"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

# CloudFront takes certificates from this region only.
provider "aws" {
  region = "us-east-1"
}
