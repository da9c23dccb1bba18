-- Turns that must never be recalled, since they tell of something that the player had forgotten.
CREATE TABLE unrecallable (
    turn_id BIGINT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE
);

-- Everything below is derived from turns, and may be thrown away.

-- At most one row. A new edition begins an empty index, in a folder of that name.
CREATE TABLE index_edition (
    id BIGINT PRIMARY KEY,
    recipe TEXT NOT NULL
);

-- What Chroma holds: the vectors `id:0` to `id:parts-1`. A row outlives its turn, so that the
-- vectors of corrected turns and deleted stories can be found and removed.
CREATE TABLE index_entries (
    id BIGINT PRIMARY KEY,
    turn_id BIGINT UNIQUE REFERENCES turns (id) ON DELETE SET NULL,
    parts INTEGER NOT NULL
);

-- A fixed run of one path, ending at `turn_id` and packed, so that a long story loads quickly.
CREATE TABLE index_blocks (
    turn_id BIGINT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    story_id BIGINT NOT NULL REFERENCES stories (id) ON DELETE CASCADE,
    first_depth INTEGER NOT NULL,
    last_depth INTEGER NOT NULL,
    packed BYTEA NOT NULL
);
CREATE INDEX index_blocks_of_story ON index_blocks (story_id, first_depth, last_depth, turn_id);
