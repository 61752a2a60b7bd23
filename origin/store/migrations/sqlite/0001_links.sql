-- Times are milliseconds since the Unix epoch. Text compares byte by byte.
-- Every table that changes with a link carries its code, the shard key, so that one change is a
-- transaction on one shard. Nothing relies on foreign keys or on auto-increment order.

CREATE TABLE links (
    code        TEXT    NOT NULL,
    domain      TEXT    NOT NULL, -- Empty for the default domain.
    folded_code TEXT    NOT NULL, -- With ASCII letters in lower case.
    id          BLOB    NOT NULL, -- Tells this link from any other attempt at its code.
    owner       TEXT    NOT NULL,
    long_url    TEXT    NOT NULL,
    host        TEXT    NOT NULL, -- The destination's, for search.
    site        TEXT    NOT NULL, -- That host in reverse, for takedowns.
    url_hash    INTEGER NOT NULL, -- The destination's, for reuse.
    routing     TEXT    NOT NULL, -- JSON, as in the KV record.
    password    TEXT,             -- An Argon2 hash.
    max_clicks  INTEGER,
    used_clicks INTEGER NOT NULL,
    created_by  TEXT    NOT NULL,
    title       TEXT,
    tags        TEXT    NOT NULL, -- A JSON array.
    state       TEXT    NOT NULL,
    review      TEXT,             -- JSON: why it is or last was held or blocked.
    stage       INTEGER NOT NULL, -- Explained on `Stage`.
    stage_at    INTEGER NOT NULL,
    starts_at   INTEGER,
    expires_at  INTEGER,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    PRIMARY KEY (code, domain)
) STRICT;
CREATE INDEX links_by_age ON links (created_at, id);
CREATE INDEX links_by_owner ON links (owner, created_at, id);
CREATE INDEX links_by_host ON links (host, url_hash);
CREATE INDEX links_by_site ON links (site, code, domain);
CREATE INDEX links_by_state ON links (state, created_at, id) WHERE state <> 'active';
CREATE INDEX links_by_stage ON links (stage, stage_at) WHERE stage > 0;
CREATE INDEX links_in_any_case ON links (folded_code);
CREATE INDEX links_gone ON links (code, domain) WHERE state <> 'active';

-- Tags and the words of titles, for search; and the sites of a link's other destinations.
CREATE TABLE link_terms (
    code   TEXT NOT NULL,
    domain TEXT NOT NULL,
    kind   TEXT NOT NULL,
    term   TEXT NOT NULL,
    PRIMARY KEY (code, domain, kind, term)
) STRICT, WITHOUT ROWID;
CREATE INDEX link_terms_by_term ON link_terms (kind, term);

-- Who changed what. Version 1 is the link's own row.
CREATE TABLE link_history (
    code       TEXT    NOT NULL,
    domain     TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    actor      TEXT    NOT NULL,
    changes    TEXT    NOT NULL, -- JSON: each field's old and new value.
    PRIMARY KEY (code, domain, version)
) STRICT;

-- Reports of abuse, until an admin deals with them.
CREATE TABLE reports (
    code       TEXT    NOT NULL,
    domain     TEXT    NOT NULL,
    id         BLOB    NOT NULL,
    reason     TEXT    NOT NULL,
    details    TEXT    NOT NULL,
    contact    TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (code, domain, id)
) STRICT;
CREATE INDEX reports_by_age ON reports (created_at);

-- Events that a subscriber has yet to get.
CREATE TABLE link_events (
    code       TEXT    NOT NULL,
    domain     TEXT    NOT NULL,
    subscriber TEXT    NOT NULL,
    sequence   INTEGER NOT NULL,
    id         TEXT    NOT NULL,
    body       TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL,
    PRIMARY KEY (code, domain, subscriber, sequence)
) STRICT;
CREATE INDEX link_events_due ON link_events (subscriber, due_at);

-- Erased and reclaimed links, whose earlier clicks no sink may keep.
CREATE TABLE click_barriers (
    code          TEXT    NOT NULL,
    domain        TEXT    NOT NULL,
    before_minute INTEGER NOT NULL,
    erasure       BLOB,
    PRIMARY KEY (code, domain)
) STRICT, WITHOUT ROWID;
CREATE INDEX click_barriers_by_erasure ON click_barriers (erasure);

CREATE TABLE erasures (
    id   BLOB    NOT NULL PRIMARY KEY,
    done INTEGER NOT NULL,
    body TEXT    NOT NULL -- JSON.
) STRICT;
CREATE INDEX erasures_unfinished ON erasures (done, id);

-- Recent edits, which every instance polls to keep its cache current.
CREATE TABLE link_changes (
    changed_at INTEGER NOT NULL,
    code       TEXT    NOT NULL,
    domain     TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    PRIMARY KEY (changed_at, code, domain, version)
) STRICT, WITHOUT ROWID;

-- The duty to publish a change, until it is in every namespace's queue.
CREATE TABLE outbox (
    changed_at INTEGER NOT NULL,
    code       TEXT    NOT NULL,
    domain     TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    priority   INTEGER NOT NULL, -- Explained on `Priority`.
    PRIMARY KEY (changed_at, code, domain, version)
) STRICT, WITHOUT ROWID;
CREATE INDEX outbox_in_turn ON outbox (priority, changed_at);

CREATE TABLE kv_namespaces (
    id     TEXT    NOT NULL PRIMARY KEY,
    in_use INTEGER NOT NULL -- 0 once a server has started with other namespaces in its place.
) STRICT, WITHOUT ROWID;

-- A namespace's queue and what it holds. The columns are explained on `KeyState`.
CREATE TABLE kv_keys (
    namespace         TEXT    NOT NULL,
    code              TEXT    NOT NULL,
    domain            TEXT    NOT NULL,
    wish              INTEGER NOT NULL,
    priority          INTEGER,
    queued_at         INTEGER,
    due_at            INTEGER,
    requeued          INTEGER NOT NULL,
    open_attempt      INTEGER,
    attempted_at      INTEGER NOT NULL,
    touched_at        INTEGER NOT NULL,
    settles_at        INTEGER,
    published_version INTEGER,
    failures          INTEGER NOT NULL,
    PRIMARY KEY (namespace, code, domain)
) STRICT, WITHOUT ROWID;
CREATE INDEX kv_keys_queue ON kv_keys (namespace, priority, due_at) WHERE priority IS NOT NULL;

CREATE TABLE idempotency_claims (
    owner           TEXT    NOT NULL,
    idempotency_key TEXT    NOT NULL,
    body_hash       BLOB    NOT NULL,
    plan            TEXT    NOT NULL, -- JSON: the code and link id chosen for each item.
    holder          BLOB    NOT NULL,
    leased_until    INTEGER NOT NULL,
    response        TEXT,
    created_at      INTEGER NOT NULL,
    PRIMARY KEY (owner, idempotency_key)
) STRICT;
CREATE INDEX idempotency_claims_by_age ON idempotency_claims (created_at);

CREATE TABLE api_keys (
    hash       BLOB    NOT NULL PRIMARY KEY,
    id         TEXT    NOT NULL UNIQUE,
    name       TEXT    NOT NULL,
    owner      TEXT    NOT NULL,
    scope      TEXT    NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) STRICT;

-- Hosts that have codes of their own. Any other host means the default domain, whose host here is empty.
CREATE TABLE domains (
    host     TEXT NOT NULL PRIMARY KEY,
    settings TEXT NOT NULL -- JSON.
) STRICT;

-- Small shared state as JSON: the code counter and its key, the public URL, leases and budgets.
CREATE TABLE documents (
    name TEXT NOT NULL PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;
