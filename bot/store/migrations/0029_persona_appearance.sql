-- How a persona is drawn in pictures.
ALTER TABLE personas ADD COLUMN appearance TEXT NOT NULL DEFAULT '';
