-- `minute` and `day` count from the Unix epoch, in UTC. `file` is a 64-bit hash of a file's name.

-- The generation of each file whose rows the two tables below hold.
CREATE TABLE click_files (
    file       INTEGER NOT NULL PRIMARY KEY,
    generation INTEGER NOT NULL
) STRICT;

-- Kept per file, so that delivering a message again or replaying a file replaces rather than adds.
CREATE TABLE click_totals (
    code       TEXT    NOT NULL,
    domain     TEXT    NOT NULL,
    minute     INTEGER NOT NULL,
    file       INTEGER NOT NULL,
    clicks     INTEGER NOT NULL,
    bot_clicks INTEGER NOT NULL,
    PRIMARY KEY (code, domain, minute, file)
) STRICT, WITHOUT ROWID;
CREATE INDEX click_totals_by_file ON click_totals (file);

-- An unknown detail is the empty string.
CREATE TABLE click_samples (
    file          INTEGER NOT NULL,
    line          INTEGER NOT NULL,
    code          TEXT    NOT NULL,
    domain        TEXT    NOT NULL,
    minute        INTEGER NOT NULL,
    weight        INTEGER NOT NULL,
    bot           INTEGER NOT NULL,
    country       TEXT    NOT NULL,
    city          TEXT    NOT NULL,
    referrer      TEXT    NOT NULL,
    device        TEXT    NOT NULL,
    browser       TEXT    NOT NULL,
    os            TEXT    NOT NULL,
    edge_location TEXT    NOT NULL,
    network       TEXT    NOT NULL,
    user_agent    TEXT    NOT NULL,
    PRIMARY KEY (file, line)
) STRICT;
CREATE INDEX click_samples_by_link ON click_samples (code, domain, minute);

-- One row for each day on which a link has clicks. Once the day is over, the last four columns summarise
-- it. Any write to the day sets them to NULL, and readers then use the tables above.
CREATE TABLE click_days (
    code        TEXT    NOT NULL,
    domain      TEXT    NOT NULL,
    day         INTEGER NOT NULL,
    thinned     INTEGER NOT NULL DEFAULT 0, -- 1 once its user agents are gone, 2 once its samples are.
    clicks      INTEGER,
    quarters    BLOB, -- Postcard: totals by quarter of an hour, which fits every time zone.
    details     BLOB, -- Postcard: the samples' weights by dimension and value.
    bot_details BLOB,
    PRIMARY KEY (code, domain, day)
) STRICT;
CREATE INDEX click_days_by_day ON click_days (day);
CREATE INDEX click_days_unsummarised ON click_days (day) WHERE clicks IS NULL;
CREATE INDEX click_days_unthinned ON click_days (thinned, day);

-- What has become of each log file.
CREATE TABLE log_files (
    stem         TEXT    NOT NULL PRIMARY KEY, -- The name without `.gz`.
    name         TEXT    NOT NULL,
    location     TEXT    NOT NULL,
    fingerprint  TEXT    NOT NULL,
    state        TEXT    NOT NULL,
    generation   INTEGER NOT NULL,
    leased_until INTEGER NOT NULL,
    reason       TEXT,
    line_counts  TEXT    NOT NULL, -- JSON: clicks, and dropped lines by reason.
    updated_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX log_files_by_state ON log_files (state, updated_at);
