-- The same tables as in the SQLite migration, which explains them.

CREATE TABLE click_files (
    file       BIGINT NOT NULL PRIMARY KEY,
    generation BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

CREATE TABLE click_totals (
    code       VARBINARY(255) NOT NULL,
    domain     VARBINARY(255) NOT NULL,
    minute     BIGINT         NOT NULL,
    file       BIGINT         NOT NULL,
    clicks     BIGINT         NOT NULL,
    bot_clicks BIGINT         NOT NULL,
    PRIMARY KEY (code, domain, minute, file),
    INDEX click_totals_by_file (file)
) ENGINE = InnoDB;

CREATE TABLE click_samples (
    file          BIGINT         NOT NULL,
    line          BIGINT         NOT NULL,
    code          VARBINARY(255) NOT NULL,
    domain        VARBINARY(255) NOT NULL,
    minute        BIGINT         NOT NULL,
    weight        BIGINT         NOT NULL,
    bot           SMALLINT       NOT NULL,
    country       TEXT           NOT NULL,
    city          TEXT           NOT NULL,
    referrer      TEXT           NOT NULL,
    device        TEXT           NOT NULL,
    browser       TEXT           NOT NULL,
    os            TEXT           NOT NULL,
    edge_location TEXT           NOT NULL,
    network       TEXT           NOT NULL,
    user_agent    TEXT           NOT NULL,
    PRIMARY KEY (file, line),
    INDEX click_samples_by_link (code, domain, minute)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE click_days (
    code        VARBINARY(255) NOT NULL,
    domain      VARBINARY(255) NOT NULL,
    day         BIGINT         NOT NULL,
    thinned     SMALLINT       NOT NULL DEFAULT 0,
    clicks      BIGINT,
    quarters    MEDIUMBLOB,
    details     MEDIUMBLOB,
    bot_details MEDIUMBLOB,
    PRIMARY KEY (code, domain, day),
    INDEX click_days_by_day (day),
    INDEX click_days_unsummarised (clicks, day),
    INDEX click_days_unthinned (thinned, day)
) ENGINE = InnoDB;

CREATE TABLE log_files (
    stem         VARBINARY(1024) NOT NULL PRIMARY KEY,
    name         TEXT,
    location     TEXT,
    fingerprint  TEXT,
    state        VARBINARY(16),
    generation   BIGINT,
    leased_until BIGINT,
    reason       TEXT,
    line_counts  TEXT,
    updated_at   BIGINT,
    INDEX log_files_by_state (state, updated_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
