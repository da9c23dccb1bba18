-- Of a version that was installed: the key of the name in its file, the file's digest, and a mark
-- for each part that it gave. They tell namesakes apart, and edits from what came in a file.
ALTER TABLE versions ADD COLUMN file_name TEXT;
ALTER TABLE versions ADD COLUMN file_digest TEXT;
ALTER TABLE versions ADD COLUMN file_marks TEXT;
CREATE INDEX versions_by_file_name ON versions (file_name);

-- A card links to a lorebook by the name of its file. Both hold that name's key here.
ALTER TABLE listings ADD COLUMN link TEXT;
CREATE INDEX listings_by_link ON listings (link);
-- An admin has chosen the character's world, or none, and no link changes that.
ALTER TABLE listings ADD COLUMN world_chosen INTEGER NOT NULL DEFAULT 0;
UPDATE listings SET world_chosen = 1 WHERE world_id IS NOT NULL;

-- So that the operator's folder is read again, with its namesakes, sprites and links.
DELETE FROM shelf;
