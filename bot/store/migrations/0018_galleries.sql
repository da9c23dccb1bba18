-- A version's pictures besides its portrait: its reference picture and its expressions.
CREATE TABLE version_pictures (
    version_id BIGINT NOT NULL REFERENCES versions (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    picture TEXT NOT NULL REFERENCES pictures (hash),
    PRIMARY KEY (version_id, role)
);
CREATE INDEX version_pictures_of_picture ON version_pictures (picture);

-- A draft's own copy of those, and the candidates that were generated for its reference.
CREATE TABLE draft_pictures (
    draft_id BIGINT NOT NULL REFERENCES drafts (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    hash TEXT NOT NULL,
    png BYTEA NOT NULL,
    PRIMARY KEY (draft_id, role)
);
CREATE INDEX draft_pictures_by_hash ON draft_pictures (hash);
