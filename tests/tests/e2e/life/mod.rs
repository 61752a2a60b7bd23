mod backup;
mod erasure;
mod events;
mod purge;

use hopline_store::{DAY, sql};
use hopline_tests::Origin;

const URL: &str = "https://example.com/private";

/// Makes every link have been in its stage this much longer.
async fn age(origin: &Origin, days: i64) {
    origin
        .store()
        .await
        .run(sql!("UPDATE links SET stage_at = stage_at - ? WHERE stage > 1", days * DAY))
        .await
        .unwrap();
}
