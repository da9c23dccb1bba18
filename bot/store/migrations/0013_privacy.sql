-- Users whom the bot ignores, in every realm.
CREATE TABLE optouts (
    user_id BIGINT PRIMARY KEY
);

-- Servers that the bot has been removed from, until their data has gone.
CREATE TABLE departures (
    realm TEXT PRIMARY KEY,
    at DOUBLE PRECISION NOT NULL
);

-- Files in which deleted bytes may still lie: 'database' or 'index'. A row is written with the
-- deletion, so that a crash does not lose it. `asked` tells one request from the next.
CREATE TABLE purges (
    files TEXT PRIMARY KEY,
    asked BIGINT NOT NULL
);
