#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Dashboard sign-in")]
pub struct OidcSettings {
    /// An OpenID Connect provider, such as https://accounts.google.com
    #[arg(long, env = "HOPLINE_OIDC_ISSUER", value_name = "URL")]
    pub oidc_issuer: Option<String>,

    /// The client's id there
    #[arg(long, env = "HOPLINE_OIDC_CLIENT_ID", value_name = "ID")]
    pub oidc_client_id: Option<String>,

    /// The client's secret
    #[arg(long, env = "HOPLINE_OIDC_CLIENT_SECRET", value_name = "SECRET", hide_env_values = true)]
    pub oidc_client_secret: Option<String>,

    /// Who may sign in with scope write: email addresses, or whole domains as @example.com
    #[arg(long, env = "HOPLINE_OIDC_USERS", value_name = "LIST", value_delimiter = ',')]
    pub oidc_users: Vec<String>,

    /// Who may sign in with scope admin
    #[arg(long, env = "HOPLINE_OIDC_ADMINS", value_name = "LIST", value_delimiter = ',')]
    pub oidc_admins: Vec<String>,

    /// One owner for all of them, so that they share links [default: each one's email address]
    #[arg(long, env = "HOPLINE_OIDC_OWNER", value_name = "OWNER")]
    pub oidc_owner: Option<String>,
}
