CREATE TABLE checkpoints (
    id BIGINT PRIMARY KEY,
    story_id BIGINT NOT NULL REFERENCES stories (id) ON DELETE CASCADE,
    turn_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    saved_by BIGINT, -- NULL: it was saved by itself
    saved_at DOUBLE PRECISION NOT NULL,
    UNIQUE (story_id, name_key)
);
