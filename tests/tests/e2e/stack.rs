use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Origin, Workerd};

/// An origin that publishes to a KV that an edge reads.
pub struct Stack {
    pub kv: KvServer,
    pub origin: Origin,
    pub edge: Workerd,
}

/// Without the isolate cache, so that a change in KV shows at once.
pub const UNCACHED: (&str, &str) = ("ISOLATE_CACHE_SECONDS", "0");

impl Stack {
    pub async fn start(settings: &[(&str, &str)], variables: &[(&str, &str)]) -> Self {
        let kv = KvServer::start().await;
        let origin = Origin::start(&[&[("HOPLINE_KV_URL", kv.url.as_str())], settings].concat()).await;
        let edge = Workerd::edge(&origin.url, &kv, variables).await;
        Self { kv, origin, edge }
    }
}
