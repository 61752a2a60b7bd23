CREATE TABLE sessions (
    hash       VARBINARY(32)  NOT NULL PRIMARY KEY,
    name       TEXT           NOT NULL,
    owner      VARBINARY(128) NOT NULL,
    scope      VARBINARY(16)  NOT NULL,
    key_id     VARBINARY(32),
    created_at BIGINT         NOT NULL,
    INDEX sessions_by_age (created_at)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
