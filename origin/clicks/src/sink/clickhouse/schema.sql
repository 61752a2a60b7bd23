-- Every generation of a file that has been seen.
CREATE TABLE IF NOT EXISTS click_files (
    file String,
    generation Int64
) ENGINE = ReplacingMergeTree ORDER BY (file, generation);

-- The generations that a higher one has replaced. Their rows stay, and the views leave them out.
CREATE TABLE IF NOT EXISTS click_superseded (
    file String,
    generation Int64
) ENGINE = ReplacingMergeTree ORDER BY (file, generation);

-- The origin writes running totals, so of two rows with one key the larger wins.
CREATE TABLE IF NOT EXISTS click_totals_raw (
    code String,
    domain LowCardinality(String),
    minute DateTime('UTC'),
    file String,
    generation Int64,
    owner LowCardinality(String),
    clicks UInt32,
    bot_clicks UInt32,
    all_clicks UInt64 MATERIALIZED clicks + bot_clicks
) ENGINE = ReplacingMergeTree(all_clicks)
PARTITION BY toYYYYMM(minute)
ORDER BY (code, domain, minute, file, generation);

CREATE TABLE IF NOT EXISTS click_samples_raw (
    code String,
    domain LowCardinality(String),
    minute DateTime('UTC'),
    file String,
    generation Int64,
    line UInt32,
    owner LowCardinality(String),
    weight UInt32,
    bot Bool,
    country LowCardinality(String),
    city LowCardinality(String),
    referrer LowCardinality(String),
    device LowCardinality(String),
    browser LowCardinality(String),
    os LowCardinality(String),
    edge_location LowCardinality(String),
    network String,
    user_agent String
) ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(minute)
ORDER BY (code, domain, minute, file, generation, line);

CREATE VIEW IF NOT EXISTS click_totals AS
SELECT * FROM click_totals_raw FINAL WHERE (file, generation) NOT IN (SELECT file, generation FROM click_superseded);

CREATE VIEW IF NOT EXISTS click_samples AS
SELECT * FROM click_samples_raw FINAL WHERE (file, generation) NOT IN (SELECT file, generation FROM click_superseded);
