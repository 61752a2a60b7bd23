//! A link's life cycle: its stages, the events that tell of it, and erasure.

mod erasures;
mod events;
mod stage;

pub use erasures::{Barrier, Erasure};
pub use events::{Backlog, LinkEvent};
pub(crate) use events::{EventKind, Subscribers, announce};
use hopline_resolve::{LinkKey, Millis};
pub use stage::{Stage, Step};

use crate::links::{self, delete_from, is};
use crate::sql::{OnConflict, Row};
use crate::{Link, Result, Store, columns, sql};

impl Store {
    /// The links that reached this stage by a time, earliest first.
    pub async fn links_in_stage(&self, stage: Stage, by: Millis, limit: usize) -> Result<Vec<LinkKey>> {
        let text = "SELECT code, domain FROM links WHERE stage > 0 AND stage = ? AND stage_at <= ? ORDER BY stage_at LIMIT ?";
        sql!(text, stage as i64, by, limit).all(self, Row::key).await
    }

    /// After a restore: any of these codes may have been reclaimed and given out since the backup.
    pub async fn restart_cooldowns(&self) -> Result<()> {
        let (now, retiring) = (crate::now(), Stage::Retiring as i64);
        self.run(sql!("UPDATE links SET stage_at = ? WHERE stage = ?", now, Stage::Purged as i64)).await?;
        let held_back = sql!(
            "UPDATE links SET stage = ?, stage_at = ? WHERE stage >= ?",
            retiring,
            now + 365 * crate::DAY,
            retiring
        );
        self.run(held_back).await.map(drop)
    }

    /// Gives the link, if the step applied to it.
    pub async fn advance_link(&self, key: &LinkKey, step: Step) -> Result<Option<Link>> {
        let (mut write, subscribers, link) = self.lock_link(key).await?;
        let now = crate::now();
        let Some(mut link) = link.and_then(|link| link.advanced(step, now)) else { return Ok(None) };
        let bar_clicks = |before_minute: i64, erasure: Option<uuid::Uuid>| {
            let row = columns! { code: &key.code, domain: &key.domain, before_minute: before_minute, erasure: erasure };
            let renewed: &[_] =
                if erasure.is_some() { &["before_minute", "erasure"] } else { &["before_minute"] };
            sql::insert("click_barriers", [row]).on_conflict(OnConflict::Overwrite(renewed))
        };
        match step {
            // No visit is answered differently, so there is no new version to publish.
            Step::Expire | Step::Free => {
                sql!(
                    "UPDATE links SET stage = ?, stage_at = ? WHERE ?",
                    link.stage as i64,
                    link.stage_at,
                    is(key)
                )
                .run(&mut write)
                .await?;
                if step == Step::Expire {
                    announce(&mut write, &[&link], EventKind::Expired, &subscribers).await?;
                }
            }
            Step::Purge { .. } => links::update(&mut write, &mut link, None, &[]).await?,
            Step::Retire { .. } => {
                bar_clicks(now / 60_000, None).run(&mut write).await?;
                links::update(&mut write, &mut link, None, &[]).await?;
            }
            Step::Erase(erasure) => {
                bar_clicks(i64::MAX, Some(erasure)).run(&mut write).await?;
                // Those that are yet to be delivered hold the destination.
                delete_from("link_events", key).run(&mut write).await?;
                links::update(&mut write, &mut link, Some(EventKind::Erased), &subscribers).await?;
            }
        }
        if link.stage >= Stage::Purged {
            delete_from("link_history", key).run(&mut write).await?;
        }
        write.commit().await?;
        Ok(Some(link))
    }
}
