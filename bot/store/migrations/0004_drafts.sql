-- One author's unpublished work on a character. A draft of a new one has no entry yet.
CREATE TABLE drafts (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    author_id BIGINT NOT NULL,
    personal INTEGER NOT NULL, -- 1: made with /mycharacter, so its author will own it
    entry_id BIGINT REFERENCES entries (id),
    base_version_id BIGINT REFERENCES versions (id),
    edited INTEGER NOT NULL,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    png BYTEA
);
CREATE INDEX drafts_of_author ON drafts (realm, author_id);
