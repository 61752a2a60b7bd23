data "aws_ip_ranges" "cloudfront" {
  services = ["cloudfront_origin_facing"]
}

output "trusted_proxies" {
  description = "Add these to Hopline's trusted_proxies. AWS changes them from time to time."
  value       = join(",", data.aws_ip_ranges.cloudfront.cidr_blocks)
}

output "test_url" {
  description = "The probe link through CloudFront, whatever DNS says."
  value       = "https://${aws_cloudfront_distribution.short.domain_name}/${var.probe_code}"
}
