CREATE TABLE personas (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    boundaries TEXT NOT NULL,
    active INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX personas_of_user ON personas (realm, user_id);

CREATE TABLE stories (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    character_id BIGINT NOT NULL REFERENCES entries (id),
    -- Counts corrections to text. Background work commits only if it has not moved.
    changes INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE setups (
    id BIGINT PRIMARY KEY,
    story_id BIGINT NOT NULL REFERENCES stories (id) ON DELETE CASCADE,
    setup TEXT NOT NULL
);
CREATE INDEX setups_of_story ON setups (story_id);

CREATE TABLE turns (
    id BIGINT PRIMARY KEY,
    story_id BIGINT NOT NULL REFERENCES stories (id) ON DELETE CASCADE,
    parent_id BIGINT REFERENCES turns (id) DEFERRABLE INITIALLY DEFERRED,
    depth INTEGER NOT NULL,
    kind TEXT NOT NULL,
    author_id BIGINT,
    character_id BIGINT,
    setup_id BIGINT NOT NULL,
    beat INTEGER NOT NULL,
    beat_start INTEGER NOT NULL,
    closes_beat INTEGER NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    carried TEXT NOT NULL,
    speaker TEXT NOT NULL,
    field TEXT NOT NULL,
    direction TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX turns_of_story ON turns (story_id);
CREATE INDEX turns_of_parent ON turns (parent_id);
CREATE INDEX turns_with_parent ON turns (id, parent_id); -- a long walk then reads no text

CREATE TABLE timelines (
    id BIGINT PRIMARY KEY,
    story_id BIGINT NOT NULL REFERENCES stories (id) ON DELETE CASCADE,
    realm TEXT NOT NULL,
    owner_id BIGINT NOT NULL,
    title TEXT NOT NULL,
    place_id BIGINT,
    audience BIGINT,
    private INTEGER NOT NULL DEFAULT 0,
    head_id BIGINT NOT NULL,
    depth INTEGER NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    redo TEXT NOT NULL DEFAULT '[]',
    owed TEXT,
    undelivered INTEGER NOT NULL DEFAULT 0,
    settings TEXT NOT NULL,
    played_at DOUBLE PRECISION NOT NULL,
    UNIQUE (realm, place_id)
);
CREATE INDEX timelines_of_owner ON timelines (realm, owner_id);
CREATE INDEX timelines_of_story ON timelines (story_id);

-- Parent pointers are the truth; this is their walk, kept for constant-time ancestry tests.
-- It has no other index and no key on turns, so that a branch copies it quickly.
CREATE TABLE path (
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    depth INTEGER NOT NULL,
    turn_id BIGINT NOT NULL,
    PRIMARY KEY (timeline_id, depth)
) /*sqlite WITHOUT ROWID*/;

-- A row outlives its wait, without its text, so that a redelivered message adds nothing.
CREATE TABLE inbox (
    message_id BIGINT PRIMARY KEY,
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    author_id BIGINT NOT NULL,
    text TEXT NOT NULL,
    direction TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    waiting INTEGER NOT NULL DEFAULT 1,
    turn_id BIGINT
);
CREATE INDEX inbox_of_timeline ON inbox (timeline_id, waiting);

-- The messages that show characters' turns. One without a turn is a draft.
CREATE TABLE posts (
    message_id BIGINT PRIMARY KEY,
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    turn_id BIGINT,
    webhook_id BIGINT,
    above_cut INTEGER NOT NULL DEFAULT 0,
    has_buttons INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX posts_of_turn ON posts (timeline_id, turn_id);
CREATE INDEX posts_with_buttons ON posts (timeline_id) WHERE has_buttons = 1;

-- Where a picture was uploaded in a story's place, to serve as an avatar there.
CREATE TABLE shown_pictures (
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    picture TEXT NOT NULL,
    message_id BIGINT NOT NULL,
    url TEXT NOT NULL,
    PRIMARY KEY (timeline_id, picture)
);
CREATE INDEX shown_pictures_of_message ON shown_pictures (message_id);
