-- Players' latest reactions to a character's messages, in a chat.
CREATE TABLE reactions (
    message_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    emoji TEXT NOT NULL,
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    turn_id BIGINT NOT NULL,
    piece INTEGER NOT NULL,
    pieces INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (message_id, user_id, emoji)
);
CREATE INDEX reactions_of_timeline ON reactions (timeline_id, at);
CREATE INDEX reactions_of_user ON reactions (user_id);

-- The reply that stands as a reaction on a player's message, and its emoji.
ALTER TABLE inbox ADD COLUMN reaction_id BIGINT;
ALTER TABLE inbox ADD COLUMN reaction TEXT NOT NULL DEFAULT '';

-- How many messages a reply in a chat is sent in. With fewer on record, the rest are still owed.
ALTER TABLE posts ADD COLUMN pieces INTEGER NOT NULL DEFAULT 0;
