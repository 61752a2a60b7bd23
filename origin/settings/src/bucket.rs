use url::Url;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Log bucket")]
pub struct BucketSettings {
    /// Where Logpush writes, as s3://BUCKET/PATH or r2://BUCKET/PATH
    #[arg(long, env = "HOPLINE_LOGS_URL", value_name = "URL", hide_env_values = true)]
    pub logs_url: Option<String>,

    /// The S3 API's address, unless it is AWS: https://ACCOUNT_ID.r2.cloudflarestorage.com for R2
    #[arg(long, env = "HOPLINE_LOGS_ENDPOINT", value_name = "URL", value_parser = crate::clicks::http_url)]
    pub logs_endpoint: Option<Url>,

    /// The bucket's region [default: AWS's usual settings; with an endpoint, us-east-1, which R2 takes for auto]
    #[arg(long, env = "HOPLINE_LOGS_REGION", value_name = "REGION")]
    pub logs_region: Option<String>,

    /// The access key's id [default: AWS's usual credential chain]
    #[arg(long, env = "HOPLINE_LOGS_ACCESS_KEY_ID", value_name = "ID")]
    pub logs_access_key_id: Option<String>,

    /// The access key's secret
    #[arg(long, env = "HOPLINE_LOGS_SECRET_ACCESS_KEY", value_name = "SECRET", hide_env_values = true)]
    pub logs_secret_access_key: Option<String>,

    /// How late a file may arrive; an older one needs a replay
    #[arg(long, env = "HOPLINE_LOOK_BACK_HOURS", value_name = "HOURS", default_value_t = 48)]
    pub look_back_hours: u16,

    /// The pause between looks at the bucket
    #[arg(long, env = "HOPLINE_POLL_SECONDS", value_name = "SECONDS", default_value_t = 15)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub poll_seconds: u16,
}
