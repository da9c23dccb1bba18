-- The name that a proxy bot gave a waiting post.
ALTER TABLE inbox ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
-- Set once a proxy bot has reposted the message: from then on only the repost speaks for it.
ALTER TABLE inbox ADD COLUMN repost_id BIGINT;
CREATE UNIQUE INDEX inbox_of_repost ON inbox (repost_id) WHERE repost_id IS NOT NULL;
CREATE INDEX inbox_of_turn ON inbox (turn_id);

-- Pictures that a player posted, downscaled. They belong to the turn that their message became.
CREATE TABLE inbox_pictures (
    message_id BIGINT NOT NULL REFERENCES inbox (message_id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    jpeg BYTEA NOT NULL,
    PRIMARY KEY (message_id, position)
);
