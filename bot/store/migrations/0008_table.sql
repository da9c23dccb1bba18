-- Who has agreed to play, or been asked to. Consent is never rewound, so it is not on the path.
-- A timeline's owner is seated with or without a row.
CREATE TABLE seats (
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    standing TEXT NOT NULL,
    persona TEXT,
    since DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (timeline_id, user_id)
);

ALTER TABLE timelines ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
-- Set while the place is a channel that an admin has bound: what the character answers there.
ALTER TABLE timelines ADD COLUMN binding TEXT;

-- The character that a message is a Discord reply to, and whether it ended with "(cont)".
ALTER TABLE inbox ADD COLUMN addressee BIGINT;
ALTER TABLE inbox ADD COLUMN continues INTEGER NOT NULL DEFAULT 0;
