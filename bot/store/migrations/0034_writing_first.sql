-- A story's character may write first, and this user pays. It goes when the story changes place
-- or owner, and nothing copies it.
CREATE TABLE writing_first (
    timeline_id BIGINT PRIMARY KEY REFERENCES timelines (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    since DOUBLE PRECISION NOT NULL
);
CREATE INDEX writing_first_of_user ON writing_first (user_id);

-- Posts that bear on a reminder. Its time and words are read from them, while they are on the path.
CREATE TABLE reminder_posts (
    timeline_id BIGINT NOT NULL REFERENCES writing_first (timeline_id) ON DELETE CASCADE,
    turn_id BIGINT NOT NULL,
    PRIMARY KEY (timeline_id, turn_id)
);

-- Each try at writing first. It is never rewound, so an undone message is not sent again.
CREATE TABLE first_messages (
    id BIGINT PRIMARY KEY,
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    reason TEXT NOT NULL, -- a kind and a number, never words
    revision INTEGER -- the timeline's, once the message is its head; NULL if it was not sent
);
CREATE INDEX first_messages_of_timeline ON first_messages (timeline_id, at);
CREATE INDEX first_messages_of_user ON first_messages (user_id, at);

-- Its owner has changed its words, so its date and its kind may no longer be true of it.
ALTER TABLE memories ADD COLUMN reworded INTEGER NOT NULL DEFAULT 0;
