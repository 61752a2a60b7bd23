//! Every way to change a link. Each writes the duty to publish, and any event, in the same transaction.

use futures_util::{StreamExt, TryStreamExt, stream};
use hopline_kv_sync::Priority;
use hopline_resolve::{LinkKey, Record};
use serde_json::Value;

use super::{Link, State, delete_from, is, search};
use crate::life::{self, EventKind};
use crate::sql::{Columns, OnConflict};
use crate::{Error, Result, Stage, Store, Write, columns, sql};

const SHARDS_AT_ONCE: usize = 6;

/// Where a new version comes from, which decides its turn to be published.
#[derive(Clone, Copy)]
enum Source {
    Live,
    Import,
}

impl Store {
    /// Gives, for each link in order, the one that holds its code now: itself if the ids agree.
    pub async fn insert_links(&self, links: Vec<Link>) -> Result<Vec<Link>> {
        // Boxed, so that each waiting mint does not carry room for a whole insert.
        let insert =
            |store: Self, links| Box::pin(async move { store.insert_from(Source::Live, links).await });
        match <[Link; 1]>::try_from(links) {
            Ok([link]) => Ok(vec![self.new_links.call(self, link, insert).await?]),
            Err(links) => insert(self.clone(), links).await,
        }
    }

    /// As [`Self::insert_links`], but they are published behind every live change.
    pub async fn import_links(&self, links: Vec<Link>) -> Result<Vec<Link>> {
        self.insert_from(Source::Import, links).await
    }

    async fn insert_from(&self, source: Source, links: Vec<Link>) -> Result<Vec<Link>> {
        let subscribers = self.subscribers().await?;
        let mut links: Vec<_> = links.into_iter().enumerate().collect();
        // In one order, so that two requests cannot each hold a code that the other waits for.
        links.sort_by(|(_, a), (_, b)| a.key.cmp(&b.key));
        let groups = stream::iter(self.by_shard(links, |(_, link)| &link.key.code));
        let groups =
            groups.map(|group| self.insert_group(source, group, &subscribers)).buffered(SHARDS_AT_ONCE);
        let mut holders: Vec<_> = groups.boxed().try_concat().await?;
        holders.sort_by_key(|(index, _)| *index);
        Ok(holders.into_iter().map(|(_, link)| link).collect())
    }

    async fn insert_group(
        &self,
        source: Source,
        mut group: Vec<(usize, Link)>,
        subscribers: &[String],
    ) -> Result<Vec<(usize, Link)>> {
        let mut write = self.write().await?;
        let (mut inserted, mut rest) = (Vec::with_capacity(group.len()), &group[..]);
        while let Some(log) = rest.len().min(sql::CHUNK_ROWS).checked_ilog2() {
            let some;
            (some, rest) = rest.split_at(1 << log);
            let insert = |links: &[(usize, Link)]| {
                sql::insert("links", links.iter().map(|(_, link)| link.all_columns()))
            };
            let all_went_in = insert(some).inserted(&mut write).await?;
            for one in some.chunks(1) {
                inserted.push(all_went_in || (some.len() > 1 && insert(one).inserted(&mut write).await?));
            }
        }
        let new: Vec<_> =
            group.iter().zip(&inserted).filter(|(_, is_new)| **is_new).map(|((_, link), _)| link).collect();
        follow_up(&mut write, &new, source, Some(EventKind::Created), subscribers).await?;
        write.commit().await?;

        let mut refused: Vec<_> = group.iter_mut().zip(inserted).filter(|(_, is_new)| !is_new).collect();
        for chunk in refused.chunks_mut(sql::CHUNK_ROWS) {
            let holders = self
                .rows_of(
                    &chunk.iter().map(|((_, link), _)| link.key.clone()).collect::<Vec<_>>(),
                    sql!("TRUE"),
                )
                .await?;
            for ((_, link), _) in chunk {
                *link = match holders.get(&link.key).ok_or_else(|| Error::new("a taken code has no link"))? {
                    holder if holder.stage == Stage::Free => self.take_over(link).await?,
                    holder => holder.clone(),
                };
            }
        }
        Ok(group)
    }

    /// Gives a reclaimed code to a new link, whose version goes on from the old one's.
    async fn take_over(&self, new: &Link) -> Result<Link> {
        let (mut write, subscribers, old) = self.lock_link(&new.key).await?;
        let old = old.ok_or_else(|| Error::new("a taken code has no link"))?;
        if old.stage != Stage::Free {
            return Ok(old);
        }
        let mut link = Link { version: old.version, ..new.clone() };
        update(&mut write, &mut link, Some(EventKind::Created), &subscribers).await?;
        write.commit().await.map(|()| link)
    }

    /// Begins a transaction that has the link's row to itself. Also gives who its events are for.
    pub(crate) async fn lock_link(&self, key: &LinkKey) -> Result<(Write, Vec<String>, Option<Link>)> {
        let (subscribers, mut write) = (self.subscribers().await?, self.write().await?);
        let link = sql!("SELECT * FROM links WHERE ?", is(key))
            .for_update()
            .optional(&mut write, Link::from_row)
            .await?;
        Ok((write, subscribers, link))
    }

    /// Applies `edit` to the link as it is now; `edit` says what it changed, for the history.
    /// Gives the result, or `None` if there is no such link.
    pub async fn change_link<E: From<Error>>(
        &self,
        key: &LinkKey,
        actor: &str,
        edit: impl FnOnce(&mut Link) -> Result<Value, E>,
    ) -> Result<Option<Link>, E> {
        let (mut write, subscribers, before) = self.lock_link(key).await?;
        let Some(before) = before.filter(|link| link.stage < Stage::Retiring) else { return Ok(None) };
        let mut link = before.clone();
        let changes = edit(&mut link)?;
        if link != before {
            link.restage(&before, crate::now());
            let event = EventKind::of_change(&before, &link);
            update(&mut write, &mut link, Some(event), &subscribers).await?;
            let mut revision = link.change_columns();
            revision.extend(columns! { actor: actor, changes: changes.to_string() });
            write.insert("link_history", vec![revision], OnConflict::Fail).await?;
        }
        write.commit().await?;
        Ok(Some(link))
    }

    /// Takes one click from the link's limit, if one is left. The last one ends the link at the edge too.
    pub async fn use_click(&self, key: &LinkKey) -> Result<bool> {
        let (mut write, subscribers, link) = self.lock_link(key).await?;
        let Some(mut link) = link else { return Ok(false) };
        let left = link.clicks_left();
        link.used_clicks += 1;
        match left {
            None | Some(0) => {}
            Some(1) => update(&mut write, &mut link, Some(EventKind::Changed), &subscribers).await?,
            Some(_) => drop(
                sql!("UPDATE links SET used_clicks = ? WHERE ?", link.used_clicks, is(key))
                    .run(&mut write)
                    .await?,
            ),
        }
        write.commit().await?;
        Ok(left != Some(0))
    }
}

/// Stores the link as its next version.
pub(crate) async fn update(
    write: &mut Write,
    link: &mut Link,
    event: Option<EventKind>,
    subscribers: &[String],
) -> Result<()> {
    link.version += 1;
    link.updated_at = crate::now();
    sql!("UPDATE links SET ? WHERE ?", sql::assignments(link.changing_columns()), is(&link.key))
        .run(write)
        .await?;
    delete_from("link_terms", &link.key).run(write).await?;
    if matches!(link.state, State::Blocked | State::Deleted) {
        delete_from("reports", &link.key).run(write).await?;
    }
    write.insert("link_changes", vec![link.change_columns()], OnConflict::Fail).await?;
    follow_up(write, &[link], Source::Live, event, subscribers).await
}

/// What every new version brings: its search terms, its duty to publish, and its event.
async fn follow_up(
    write: &mut Write,
    links: &[&Link],
    source: Source,
    event: Option<EventKind>,
    subscribers: &[String],
) -> Result<()> {
    write
        .insert("link_terms", links.iter().flat_map(|link| search::terms(link)).collect(), OnConflict::Fail)
        .await?;
    write
        .insert("outbox", links.iter().map(|link| duty_to_publish(link, source)).collect(), OnConflict::Fail)
        .await?;
    match event {
        Some(kind) => life::announce(write, links, kind, subscribers).await,
        None => Ok(()),
    }
}

fn duty_to_publish(link: &Link, source: Source) -> Columns<'static> {
    let priority = match source {
        Source::Import => Priority::Import,
        // A purged link had stopped redirecting long before.
        Source::Live
            if link.stage < Stage::Purged && matches!(link.record(), Record::Gone | Record::Paused) =>
        {
            Priority::Urgent
        }
        Source::Live => Priority::Live,
    };
    let mut duty = link.change_columns();
    duty.extend(columns! { priority: priority as i64 });
    duty
}
