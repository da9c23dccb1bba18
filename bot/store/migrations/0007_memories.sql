-- One row for each fact, holding what its owner decided. Its words are in `tellings`.
CREATE TABLE memories (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    persona_id BIGINT NOT NULL,
    kept INTEGER NOT NULL,
    pinned INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX memories_of_user ON memories (user_id, realm);

-- Each time that a character learnt a fact. A repeat has its own words and its own audience, so
-- that merging carries nothing from one place to another.
CREATE TABLE tellings (
    id BIGINT PRIMARY KEY,
    memory_id BIGINT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    character_id BIGINT NOT NULL,
    story_id BIGINT, -- NULL: it was added outside any story
    turn_id BIGINT REFERENCES turns (id) ON DELETE SET NULL, -- it hangs on this
    source_id BIGINT, -- the turn that said it
    held INTEGER NOT NULL DEFAULT 1, -- whether a timeline held its turn; read once that is deleted
    audience BIGINT,
    replaces_id BIGINT REFERENCES memories (id) ON DELETE SET NULL,
    at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION, -- when something that was coming up is over
    kind TEXT NOT NULL,
    feeling TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX tellings_of_memory ON tellings (memory_id);
CREATE INDEX tellings_of_story ON tellings (story_id);
CREATE INDEX tellings_of_turn ON tellings (turn_id);
CREATE INDEX tellings_that_replace ON tellings (replaces_id);

-- A character was prompted to raise a memory. It counts once a reply follows that turn.
CREATE TABLE memory_cues (
    memory_id BIGINT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    story_id BIGINT NOT NULL,
    turn_id BIGINT REFERENCES turns (id) ON DELETE SET NULL,
    character_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    UNIQUE (turn_id, memory_id, character_id)
);
CREATE INDEX memory_cues_of_memory ON memory_cues (memory_id);

-- Hashes by which a discarded or forgotten fact is known again.
CREATE TABLE dismissals (
    user_id BIGINT NOT NULL,
    realm TEXT NOT NULL,
    persona_id BIGINT NOT NULL,
    character_id BIGINT NOT NULL,
    mark TEXT NOT NULL,
    PRIMARY KEY (user_id, realm, persona_id, character_id, mark)
);

CREATE TABLE memory_modes (
    user_id BIGINT NOT NULL,
    realm TEXT NOT NULL,
    mode TEXT NOT NULL,
    PRIMARY KEY (user_id, realm)
);

-- A player lets all their kept memories into a timeline, for as long as it has this audience.
CREATE TABLE memory_consents (
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    audience BIGINT NOT NULL,
    PRIMARY KEY (timeline_id, user_id)
);
