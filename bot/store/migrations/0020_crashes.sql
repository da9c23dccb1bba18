-- Every message in the place up to this one has been heard, refused or ignored.
ALTER TABLE timelines ADD COLUMN read_to BIGINT NOT NULL DEFAULT 0;
-- Nothing written before this time is ever fetched. NULL until the bot next starts.
ALTER TABLE timelines ADD COLUMN listening_since DOUBLE PRECISION;
-- The call of a reply that failed, until the player has been told.
ALTER TABLE timelines ADD COLUMN failed TEXT;

-- Its buttons are still to be taken off.
ALTER TABLE posts ADD COLUMN stale_buttons INTEGER NOT NULL DEFAULT 0;
CREATE INDEX posts_untidy ON posts (timeline_id) WHERE turn_id IS NULL OR stale_buttons = 1;

-- Its story may since have moved to another place.
ALTER TABLE transcripts ADD COLUMN place_id BIGINT;
