-- The player to whom a whisper goes. One to a character has its character_id instead.
ALTER TABLE turns ADD COLUMN to_player BIGINT;
CREATE INDEX whispers_of_story ON turns (story_id, depth) WHERE kind IN ('whisper', 'private reply');
