-- Who is signed in to the dashboard. The cookie's secret is kept only as a hash.
CREATE TABLE sessions (
    hash       BLOB    NOT NULL PRIMARY KEY,
    name       TEXT    NOT NULL,
    owner      TEXT    NOT NULL,
    scope      TEXT    NOT NULL,
    key_id     TEXT, -- The API key that signed in, if one did. Revoking it ends the session.
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_age ON sessions (created_at);
