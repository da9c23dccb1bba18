-- A post that plays its turn aloud. It goes with the turn, but deleting it changes no story.
ALTER TABLE posts ADD COLUMN recording INTEGER NOT NULL DEFAULT 0;

-- The messages that show what was heard in a player's voice message.
CREATE TABLE transcripts (
    message_id BIGINT PRIMARY KEY,
    timeline_id BIGINT NOT NULL REFERENCES timelines (id) ON DELETE CASCADE,
    voice_message_id BIGINT NOT NULL
);
CREATE INDEX transcripts_of_voice_message ON transcripts (voice_message_id);
CREATE INDEX transcripts_of_timeline ON transcripts (timeline_id);

-- Who switched reading aloud on, and the price that they were shown. A branch or a story file
-- carries the setting, but never this.
CREATE TABLE read_aloud_payers (
    timeline_id BIGINT PRIMARY KEY REFERENCES timelines (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    price INTEGER NOT NULL
);
