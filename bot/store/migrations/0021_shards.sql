-- What one process has done to stories that others play. A row is kept for an hour.
CREATE TABLE notices (
    id BIGINT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL,
    notice TEXT NOT NULL
);

-- The editions that have a collection on a Chroma server, until it has been dropped. No other
-- collection there is ours to touch.
CREATE TABLE index_collections (
    edition_id BIGINT PRIMARY KEY
);

-- While an entry's vectors are being written: a shard of the process that is writing them.
ALTER TABLE index_entries ADD COLUMN writer INTEGER;
