CREATE TABLE realms (
    realm TEXT PRIMARY KEY,
    settings TEXT NOT NULL
);

CREATE TABLE pictures (
    hash TEXT PRIMARY KEY,
    png BYTEA NOT NULL
);

-- Characters and worlds. The realm '*' holds those that every realm is offered.
CREATE TABLE entries (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    kind TEXT NOT NULL,
    owner_id BIGINT
);

-- A realm may add versions of its own to a shared entry; no other realm sees them.
CREATE TABLE versions (
    id BIGINT PRIMARY KEY,
    entry_id BIGINT NOT NULL REFERENCES entries (id),
    realm TEXT NOT NULL,
    hash TEXT NOT NULL,
    name TEXT NOT NULL,
    tagline TEXT NOT NULL,
    tags TEXT NOT NULL,
    picture TEXT REFERENCES pictures (hash),
    published_by BIGINT,
    published_at DOUBLE PRECISION NOT NULL,
    definition TEXT NOT NULL
);
CREATE INDEX versions_of_entry ON versions (entry_id);

-- A realm's row for a shared entry overrides the shared row. Without a version it follows that row's.
CREATE TABLE listings (
    realm TEXT NOT NULL,
    entry_id BIGINT NOT NULL REFERENCES entries (id),
    version_id BIGINT REFERENCES versions (id),
    retired INTEGER NOT NULL DEFAULT 0,
    world_id BIGINT REFERENCES entries (id),
    PRIMARY KEY (realm, entry_id)
);

-- One row: the state of the shared folders when they were last read.
CREATE TABLE shelf (
    fingerprint TEXT NOT NULL
);
