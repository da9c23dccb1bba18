-- The name that a proxy bot gave a waiting post.
ALTER TABLE inbox ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
-- A proxy bot's copy of the message. It speaks for the original once that has been removed.
ALTER TABLE inbox ADD COLUMN repost_id BIGINT;
ALTER TABLE inbox ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
-- Until when its reply waits for such a repost.
ALTER TABLE inbox ADD COLUMN expected_by DOUBLE PRECISION NOT NULL DEFAULT 0;
-- The turn that it is a Discord reply to. No words are copied, so none outlive a deletion.
ALTER TABLE inbox ADD COLUMN quotes_id BIGINT;
CREATE UNIQUE INDEX inbox_of_repost ON inbox (repost_id) WHERE repost_id IS NOT NULL;
CREATE INDEX inbox_of_turn ON inbox (turn_id);
CREATE INDEX inbox_of_author ON inbox (author_id, timeline_id, message_id);

-- Pictures that a player posted, downscaled. They belong to the turn that their message became.
CREATE TABLE inbox_pictures (
    message_id BIGINT NOT NULL REFERENCES inbox (message_id) ON DELETE CASCADE,
    attachment_id BIGINT NOT NULL,
    jpeg BYTEA NOT NULL,
    PRIMARY KEY (message_id, attachment_id)
);
