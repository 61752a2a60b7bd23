//! What each column means, by its name alone.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::excerpt;
use crate::http::Problem;

const MOST_COLUMNS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    LongUrl,
    ShortCode,
    ShortUrl,
    CustomLinks,
    Domain,
    Title,
    Tags,
    CreatedAt,
    ExpiresAt,
    Clicks,
    Owner,
    Status,
    StatusReason,
    Banned,
    Review,
    Purged,
    Password,
    PasswordHash,
    StartsAt,
    ExpiredUrl,
    RedirectStatus,
    ForwardQuery,
    ForwardPath,
    Rules,
    Split,
    MaxClicks,
    UsedClicks,
    Geo,
    Ios,
    Android,
    Ignore,
}

/// Where a file has several of a field's names, the earliest here counts.
const NAMES: [(Field, &str); Field::Ignore as usize + 1] = [
    (
        Field::LongUrl,
        "longUrl destinationUrl destination originalUrl targetUrl target longLink originalLink \
        destinationLink targetLink fullUrl redirectUrl redirectTo redirectsTo dest destUrl url",
    ),
    (
        Field::ShortCode,
        "shortCode slug slashtag keyword code backHalf alias shortKey shortId shortPath urlCode \
        key address hash path source",
    ),
    (Field::ShortUrl, "shortUrl shortLink bitlink shortenedUrl shortenedLink tinyUrl short link"),
    (
        Field::CustomLinks,
        "customLinks customLink customBitlinks customBitlink customAlias customUrl customSlug \
        customCode customBackHalf",
    ),
    (Field::Domain, "domain shortDomain customDomain domainName host hostname"),
    (Field::Title, "title linkTitle pageTitle name linkName description comment note notes"),
    (Field::Tags, "tags tag labels label"),
    (
        Field::CreatedAt,
        "createdAt dateCreated created createdOn createdDate creationDate creationTime \
        createdTime dateAdded timestamp date",
    ),
    (
        Field::ExpiresAt,
        "expiresAt expireAt expiration expirationDate expiry expiryDate expires expiresOn \
        expireIn validUntil",
    ),
    (
        Field::Clicks,
        "clicks totalClicks clickCount visits visitCount visitsCount totalVisits engagements \
        totalEngagements hits views",
    ),
    (Field::Owner, "owner"),
    (Field::Status, "status"),
    (Field::StatusReason, "statusReason"),
    (Field::Banned, "banned blocked"),
    (Field::Review, "review"),
    (Field::Purged, "purged"),
    (Field::Password, "password hasPassword passwordProtected protected"),
    (Field::PasswordHash, "passwordHash"),
    (Field::StartsAt, "startsAt validSince validFrom"),
    (Field::ExpiredUrl, "expiredUrl expirationUrl"),
    (Field::RedirectStatus, "redirectStatus redirectType"),
    (Field::ForwardQuery, "forwardQuery redirectWithQuery"),
    (Field::ForwardPath, "forwardPath"),
    (Field::Rules, "rules"),
    (Field::Split, "split"),
    (Field::MaxClicks, "maxClicks maxVisits clickLimit"),
    (Field::UsedClicks, "usedClicks"),
    (Field::Geo, "geo"),
    (Field::Ios, "ios apple"),
    (Field::Android, "android google"),
    // Archiving only hides a link from a list, so an archived one redirects like any other.
    (Field::Ignore, "ignore id ip archived updatedAt line reason"),
];

/// Where no column names a destination, one of these does.
const DESTINATIONS_IF_ALONE: [&str; 5] = ["link", "address", "urls", "links", "website"];

/// Each name's field and rank.
static MEANINGS: LazyLock<HashMap<String, (Field, usize)>> = LazyLock::new(|| {
    let ranked = |(field, names): (Field, &'static str)| {
        names.split_whitespace().zip(1..).map(move |(name, rank)| (plain(name), (field, rank)))
    };
    NAMES.into_iter().flat_map(ranked).collect()
});

/// A name without its case, its punctuation and any remark in brackets.
pub fn plain(name: &str) -> String {
    let name =
        name.split_once(['(', '[']).filter(|(start, _)| !start.is_empty()).map_or(name, |(start, _)| start);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Field {
    /// As an export and `--map` write it.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1.split(' ').next().unwrap_or_default()
    }

    /// Whether a lesser column is heard where a better one is empty.
    fn takes_several(self) -> bool {
        matches!(self, Self::Title | Self::Password | Self::Banned | Self::CustomLinks | Self::Ignore)
    }
}

/// What the user says that columns mean.
#[derive(Clone, Default)]
pub struct Mapping(Vec<(String, Field)>);

impl Mapping {
    pub fn parse(pairs: &[String]) -> Result<Self, Problem> {
        let field = |name: &str| MEANINGS.get(&plain(name)).map(|(field, _)| *field);
        let parse = |pair: &String| {
            let parsed =
                pair.rsplit_once('=').and_then(|(column, name)| Some((column.trim().into(), field(name)?)));
            parsed.ok_or_else(|| {
                let fields = NAMES.map(|(field, _)| field.name()).join(", ");
                let detail =
                    format!("--map takes COLUMN=FIELD, not `{}`. The fields are {fields}.", excerpt(pair));
                Problem::invalid("invalid_map", "map", detail)
            })
        };
        pairs.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    /// A column that is mapped, and not among these.
    pub fn stray(&self, names: &[String]) -> Option<&String> {
        self.0.iter().map(|(column, _)| column).find(|column| !names.iter().any(|name| same(name, column)))
    }

    fn meaning(&self, name: &str) -> Option<(Field, usize)> {
        let mapped = self.0.iter().find(|(column, _)| same(column, name)).map(|(_, field)| (*field, 0));
        mapped.or_else(|| MEANINGS.get(&plain(name)).copied())
    }
}

fn same(name: &str, other: &str) -> bool {
    name.trim().to_lowercase() == other.trim().to_lowercase()
}

pub struct Columns {
    pub names: Vec<String>,
    /// For each field, the columns that give it, best first.
    places: [Vec<usize>; NAMES.len()],
    /// Why these columns cannot be read.
    pub fault: Option<String>,
}

impl Columns {
    pub fn new(names: Vec<String>, mapping: &Mapping) -> Self {
        let mut meanings: Vec<_> = names.iter().map(|name| mapping.meaning(name)).collect();
        settle_loose_names(&names, &mut meanings);
        let mut columns = Self { names, places: Default::default(), fault: None };
        for (field, _) in NAMES {
            let rank_of = |(place, meaning): (usize, &Option<(Field, usize)>)| {
                meaning.filter(|(meant, _)| *meant == field).map(|(_, rank)| (rank, place))
            };
            let mut ranked: Vec<_> = meanings.iter().enumerate().filter_map(rank_of).collect();
            ranked.sort_unstable();
            if !field.takes_several() {
                if let [(best, _), (next, place), ..] = ranked[..]
                    && best == next
                {
                    let name = excerpt(&columns.names[place]);
                    columns.fault = Some(format!(
                        "Two columns give the {}. Rename or remove one, such as `{name}`.",
                        field.name()
                    ));
                }
                ranked.truncate(1);
            }
            columns.places[field as usize] = ranked.into_iter().map(|(_, place)| place).collect();
        }
        if columns.names.len() > MOST_COLUMNS {
            columns.fault = Some(too_many());
        }
        columns
    }

    pub fn places(&self, field: Field) -> &[usize] {
        &self.places[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        !self.places(field).is_empty()
    }

    pub fn known(&self) -> usize {
        self.places.iter().map(Vec::len).sum()
    }

    pub fn unknown(&self) -> impl Iterator<Item = &String> {
        let is_unknown = |place: &usize| self.places.iter().all(|places| !places.contains(place));
        (0..self.names.len())
            .filter(is_unknown)
            .map(|place| &self.names[place])
            .filter(|name| !name.is_empty())
    }

    /// Adds the names that `all` lacks.
    pub fn add_to(&self, all: &mut Vec<String>) -> Result<(), String> {
        let new: Vec<_> = self.names.iter().filter(|name| !all.contains(name)).cloned().collect();
        all.extend(new);
        if all.len() > MOST_COLUMNS { Err(too_many()) } else { Ok(()) }
    }
}

fn too_many() -> String {
    format!("A file has at most {MOST_COLUMNS} columns.")
}

/// Words such as `url`, `link`, `id` and `source` mean different things beside different columns.
fn settle_loose_names(names: &[String], meanings: &mut [Option<(Field, usize)>]) {
    let count = |meanings: &[Option<(Field, usize)>], fields: &[Field]| {
        meanings.iter().flatten().filter(|(field, _)| fields.contains(field)).count()
    };
    let unmapped = |meanings: &[Option<(Field, usize)>], wanted: &str| {
        (0..names.len())
            .find(|place| plain(&names[*place]) == wanted && !matches!(meanings[*place], Some((_, 0))))
    };
    let destinations = count(meanings, &[Field::LongUrl]);
    // A campaign sheet's `Source` is no code, and nor is any such word beside the short link itself.
    let has_short_link = destinations > 0 && count(meanings, &[Field::ShortUrl]) > 0;
    let has_target = names.iter().any(|name| plain(name) == "target");
    for word in ["source", "key", "address", "hash", "path"] {
        if let Some(place) =
            unmapped(meanings, word).filter(|_| has_short_link || (word == "source" && !has_target))
        {
            meanings[place] = None;
        }
    }
    if destinations == 0
        && let Some(place) = DESTINATIONS_IF_ALONE.iter().find_map(|name| unmapped(meanings, name))
        // Beside a column that is not understood, it may as well be the short link.
        && (count(meanings, &[Field::ShortCode, Field::ShortUrl]) > 1
            || meanings.iter().zip(names).enumerate().all(|(other, (meaning, name))| other == place || meaning.is_some() || name.is_empty()))
    {
        meanings[place] = Some((Field::LongUrl, 1));
    }
    if count(meanings, &[Field::ShortCode, Field::ShortUrl]) == 0 {
        let is_spare = destinations > names.iter().filter(|name| plain(name) == "url").count();
        if let Some(place) =
            unmapped(meanings, "url").filter(|_| is_spare).or_else(|| unmapped(meanings, "id"))
        {
            meanings[place] = Some((Field::ShortUrl, 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_fields_and_has_no_name_twice() {
        assert!(NAMES.iter().enumerate().all(|(place, (field, _))| *field as usize == place));
        assert_eq!(MEANINGS.len(), NAMES.iter().flat_map(|(_, names)| names.split_whitespace()).count());
    }

    #[test]
    fn loose_names_take_their_meaning_from_their_neighbours() {
        for (header, destination, short) in [
            ("Link,Title", &[0][..], &[][..]),
            ("Link,URL", &[1], &[0]),
            ("URL,Destination", &[1], &[0]),
            ("id,long_url", &[1], &[0]),
            ("id,slug,url", &[2], &[]),
            ("Link,Ziel", &[], &[0]),
        ] {
            let columns = Columns::new(header.split(',').map(Into::into).collect(), &Mapping::default());
            assert_eq!(
                (columns.places(Field::LongUrl), columns.places(Field::ShortUrl)),
                (destination, short),
                "{header}"
            );
        }
    }
}
