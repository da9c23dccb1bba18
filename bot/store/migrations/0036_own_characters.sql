-- A member's character has the version that its maker plays. `version_id` stays the one that the
-- server is offered, so without that the character is in no catalogue.
ALTER TABLE listings ADD COLUMN own_version_id BIGINT REFERENCES versions (id);
ALTER TABLE listings ADD COLUMN own_retired INTEGER NOT NULL DEFAULT 0;
-- What admins have done about it: '', 'removed' from the catalogue, or 'barred' after a report.
ALTER TABLE listings ADD COLUMN sanction TEXT NOT NULL DEFAULT '';
-- 1 until the version has been shared with the server.
ALTER TABLE versions ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
CREATE INDEX entries_of_owner ON entries (owner_id);

-- A member asks for one version to be shared. A row outlives its character, so that its post in
-- the moderators' channel can be cleared.
CREATE TABLE share_requests (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    entry_id BIGINT NOT NULL,
    version_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    outcome TEXT NOT NULL, -- waiting, approved, declined or withdrawn
    decided_by BIGINT,
    posted_channel_id BIGINT,
    posted_message_id BIGINT
);
CREATE INDEX share_requests_of_realm ON share_requests (realm, user_id);

-- What members have published stays shared, and what they have retired is theirs alone.
UPDATE listings SET own_version_id = version_id, own_retired = retired
WHERE entry_id IN (SELECT id FROM entries WHERE kind = 'character' AND owner_id IS NOT NULL);
UPDATE listings SET version_id = NULL, retired = 0 WHERE own_retired = 1;

-- Those of blocked members leave the catalogue. The bot unbinds them when it starts.
UPDATE listings SET retired = 1, sanction = 'removed'
WHERE own_version_id IS NOT NULL AND entry_id IN (
    SELECT id FROM entries JOIN blocks ON blocks.realm = entries.realm AND user_id = owner_id
);

-- Members' characters are now on by default, and stay off in the servers that are here already.
UPDATE realms SET settings = '{"member_characters":false}' WHERE settings = '{}';
UPDATE realms SET settings = '{"member_characters":false,' || substr(settings, 2)
WHERE settings NOT LIKE '%"member_characters":%';
INSERT INTO realms (realm, settings)
SELECT realm, '{"member_characters":false}' FROM (
    SELECT realm FROM stories UNION SELECT realm FROM listings UNION SELECT realm FROM drafts
    UNION SELECT realm FROM personas UNION SELECT realm FROM memories
    UNION SELECT realm FROM blocks UNION SELECT realm FROM audit UNION SELECT realm FROM reports
    UNION SELECT realm FROM spending UNION SELECT realm FROM departures
) AS known
WHERE realm LIKE 'server:%' AND realm NOT IN (SELECT realm FROM realms);
-- A server may have left no trace. In a database that has been used, this row stands for every
-- server without its own, which one gets once it is known to have invited the bot since.
INSERT INTO realms (realm, settings)
SELECT '*', '{"member_characters":false}'
WHERE EXISTS (SELECT 1 FROM entries) OR EXISTS (SELECT 1 FROM realms);
