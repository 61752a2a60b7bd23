-- The same tables as in the SQLite migration, which explains them. Text that is compared is VARBINARY:
-- byte by byte, with no padding, and as Vitess's xxhash sees it.

CREATE TABLE links (
    code        VARBINARY(255) NOT NULL,
    domain      VARBINARY(255) NOT NULL,
    folded_code VARBINARY(255) NOT NULL,
    id          BINARY(16)     NOT NULL,
    owner       VARBINARY(128) NOT NULL,
    long_url    TEXT           NOT NULL,
    host        VARBINARY(255) NOT NULL,
    site        VARBINARY(255) NOT NULL,
    url_hash    BIGINT         NOT NULL,
    routing     MEDIUMTEXT     NOT NULL,
    password    TEXT,
    max_clicks  BIGINT,
    used_clicks BIGINT         NOT NULL,
    created_by  TEXT           NOT NULL,
    title       TEXT,
    tags        TEXT           NOT NULL,
    state       VARBINARY(16)  NOT NULL,
    review      TEXT,
    stage       SMALLINT       NOT NULL,
    stage_at    BIGINT         NOT NULL,
    starts_at   BIGINT,
    expires_at  BIGINT,
    created_at  BIGINT         NOT NULL,
    updated_at  BIGINT         NOT NULL,
    version     BIGINT         NOT NULL,
    PRIMARY KEY (code, domain),
    INDEX links_by_age (created_at, id),
    INDEX links_by_owner (owner, created_at, id),
    INDEX links_by_host (host, url_hash),
    INDEX links_by_site (site),
    INDEX links_by_state (state, created_at, id),
    INDEX links_by_stage (stage, stage_at),
    INDEX links_in_any_case (folded_code)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE link_terms (
    code   VARBINARY(255) NOT NULL,
    domain VARBINARY(255) NOT NULL,
    kind   VARBINARY(8)   NOT NULL,
    term   VARBINARY(256) NOT NULL,
    PRIMARY KEY (code, domain, kind, term),
    INDEX link_terms_by_term (kind, term)
) ENGINE = InnoDB;

CREATE TABLE link_history (
    code       VARBINARY(255) NOT NULL,
    domain     VARBINARY(255) NOT NULL,
    version    BIGINT         NOT NULL,
    changed_at BIGINT         NOT NULL,
    actor      TEXT           NOT NULL,
    changes    MEDIUMTEXT     NOT NULL,
    PRIMARY KEY (code, domain, version)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE reports (
    code       VARBINARY(255) NOT NULL,
    domain     VARBINARY(255) NOT NULL,
    id         BINARY(16)     NOT NULL,
    reason     TEXT           NOT NULL,
    details    TEXT           NOT NULL,
    contact    TEXT           NOT NULL,
    created_at BIGINT         NOT NULL,
    PRIMARY KEY (code, domain, id),
    INDEX reports_by_age (created_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE link_events (
    code       VARBINARY(255) NOT NULL,
    domain     VARBINARY(255) NOT NULL,
    subscriber VARBINARY(300) NOT NULL,
    sequence   BIGINT         NOT NULL,
    id         VARBINARY(64)  NOT NULL,
    body       TEXT           NOT NULL,
    created_at BIGINT         NOT NULL,
    due_at     BIGINT         NOT NULL,
    PRIMARY KEY (code, domain, subscriber, sequence),
    INDEX link_events_due (subscriber, due_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE click_barriers (
    code          VARBINARY(255) NOT NULL,
    domain        VARBINARY(255) NOT NULL,
    before_minute BIGINT         NOT NULL,
    erasure       BINARY(16),
    PRIMARY KEY (code, domain),
    INDEX click_barriers_by_erasure (erasure)
) ENGINE = InnoDB;

CREATE TABLE erasures (
    id   BINARY(16) NOT NULL PRIMARY KEY,
    done SMALLINT   NOT NULL,
    body TEXT       NOT NULL,
    INDEX erasures_unfinished (done)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE link_changes (
    changed_at BIGINT         NOT NULL,
    code       VARBINARY(255) NOT NULL,
    domain     VARBINARY(255) NOT NULL,
    version    BIGINT         NOT NULL,
    PRIMARY KEY (changed_at, code, domain, version)
) ENGINE = InnoDB;

CREATE TABLE outbox (
    changed_at BIGINT         NOT NULL,
    code       VARBINARY(255) NOT NULL,
    domain     VARBINARY(255) NOT NULL,
    version    BIGINT         NOT NULL,
    priority   SMALLINT       NOT NULL,
    PRIMARY KEY (changed_at, code, domain, version),
    INDEX outbox_in_turn (priority, changed_at)
) ENGINE = InnoDB;

CREATE TABLE kv_namespaces (
    id     VARBINARY(255) NOT NULL PRIMARY KEY,
    in_use SMALLINT       NOT NULL
) ENGINE = InnoDB;

-- Defaults, here and below, are for the row that `Write::lock` inserts. A code may be any key found in KV.
CREATE TABLE kv_keys (
    namespace         VARBINARY(255) NOT NULL,
    code              VARBINARY(512) NOT NULL,
    domain            VARBINARY(512) NOT NULL,
    wish              SMALLINT       NOT NULL DEFAULT 0,
    priority          BIGINT,
    queued_at         BIGINT,
    due_at            BIGINT,
    requeued          SMALLINT       NOT NULL DEFAULT 0,
    open_attempt      BIGINT,
    attempted_at      BIGINT         NOT NULL DEFAULT 0,
    touched_at        BIGINT         NOT NULL DEFAULT 0,
    settles_at        BIGINT,
    published_version BIGINT,
    failures          BIGINT         NOT NULL DEFAULT 0,
    PRIMARY KEY (namespace, code, domain),
    INDEX kv_keys_queue (namespace, priority, due_at)
) ENGINE = InnoDB;

CREATE TABLE idempotency_claims (
    owner           VARBINARY(128) NOT NULL,
    idempotency_key VARBINARY(255) NOT NULL,
    body_hash       VARBINARY(32)  NOT NULL,
    plan            MEDIUMTEXT     NOT NULL,
    holder          BINARY(16)     NOT NULL,
    leased_until    BIGINT         NOT NULL,
    response        LONGTEXT,
    created_at      BIGINT         NOT NULL,
    PRIMARY KEY (owner, idempotency_key),
    INDEX idempotency_claims_by_age (created_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE api_keys (
    hash       VARBINARY(32)  NOT NULL PRIMARY KEY,
    id         VARBINARY(32)  NOT NULL UNIQUE,
    name       TEXT           NOT NULL,
    owner      VARBINARY(128) NOT NULL,
    scope      VARBINARY(16)  NOT NULL,
    created_at BIGINT         NOT NULL,
    revoked_at BIGINT
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE domains (
    host     VARBINARY(255) NOT NULL PRIMARY KEY,
    settings MEDIUMTEXT     NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE documents (
    name VARBINARY(1200) NOT NULL PRIMARY KEY,
    body LONGTEXT
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
