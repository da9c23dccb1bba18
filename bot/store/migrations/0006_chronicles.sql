-- The relationship values that a story inherited from an earlier one.
CREATE TABLE first_states (
    story_id BIGINT PRIMARY KEY REFERENCES stories (id) ON DELETE CASCADE,
    state TEXT NOT NULL
);

-- One row for each beat that has been dealt with, on the turn that closes it.
CREATE TABLE chronicles (
    turn_id BIGINT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    story_id BIGINT NOT NULL,
    beat INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    reading TEXT NOT NULL, -- what this beat changed
    state TEXT -- everything after it; NULL from a correction until it is folded again
);
CREATE INDEX chronicles_of_story ON chronicles (story_id, beat, depth, turn_id);

-- Level 0 tells one beat, and each level above a fixed run of the one below. `turn_id`, `beat`
-- and `depth` are those of the run's last turn.
CREATE TABLE summaries (
    turn_id BIGINT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    level INTEGER NOT NULL,
    story_id BIGINT NOT NULL,
    beat INTEGER NOT NULL,
    first_depth INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (turn_id, level)
);
CREATE INDEX summaries_by_depth ON summaries (story_id, level, depth);
CREATE INDEX summaries_by_beat ON summaries (story_id, beat);
