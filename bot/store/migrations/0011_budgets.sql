-- Spending belongs to no story, so nothing that is done to a story gives any of it back.
-- A realm of '' is the operator, and a user_id of 0 is everyone. A period is 2026-01 or 2026-01-31.
-- The totals include what calls in flight have reserved. Money is in millionths.
CREATE TABLE spending (
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    period TEXT NOT NULL,
    calls BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    money BIGINT NOT NULL,
    unpriced BIGINT NOT NULL,
    PRIMARY KEY (realm, user_id, period)
);

CREATE TABLE budget_rules (
    realm TEXT PRIMARY KEY,
    rules TEXT NOT NULL
);

-- Those of a member's roles that have an allowance, as of the member's latest action.
CREATE TABLE budget_roles (
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    role_id BIGINT NOT NULL,
    PRIMARY KEY (realm, user_id, role_id)
);

CREATE TABLE credit_balances (
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    balance BIGINT NOT NULL,
    refilled_on TEXT NOT NULL,
    PRIMARY KEY (realm, user_id)
);

-- `held` marks a price paid for something that has not been delivered yet.
CREATE TABLE credit_entries (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    amount BIGINT NOT NULL,
    reason TEXT NOT NULL,
    held INTEGER NOT NULL
);
CREATE INDEX credit_entries_of_user ON credit_entries (realm, user_id, id);
