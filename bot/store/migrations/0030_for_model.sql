-- A character's words with the comments that are hidden from players. Blank if it has none.
ALTER TABLE turns ADD COLUMN for_model TEXT NOT NULL DEFAULT '';
