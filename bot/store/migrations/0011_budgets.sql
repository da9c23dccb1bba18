-- Spending belongs to no story, so nothing that is done to a story gives any of it back.
-- A realm of '' is the operator, and a user_id of 0 is everyone. Money is in millionths.
CREATE TABLE spending (
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    period TEXT NOT NULL,
    calls BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0,
    money BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (realm, user_id, period)
);
