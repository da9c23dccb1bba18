-- Users whom the bot ignores, in every realm.
CREATE TABLE optouts (
    user_id BIGINT PRIMARY KEY
);

-- Servers that the bot has been removed from, until their data has gone.
CREATE TABLE departures (
    realm TEXT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL
);

-- Deletions whose bytes may still lie in files. A row is written with the deletion, so a crash
-- does not lose it.
CREATE TABLE purges (
    id BIGINT PRIMARY KEY
);
