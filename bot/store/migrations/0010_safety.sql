-- What a user has said about themselves. It holds in every realm and is never rewound.
CREATE TABLE consents (
    user_id BIGINT PRIMARY KEY,
    adult INTEGER NOT NULL DEFAULT 0,
    ceiling TEXT NOT NULL DEFAULT 'adult',
    -- Until when they are held to general, having said that they are under 18.
    minor_until DOUBLE PRECISION NOT NULL DEFAULT 0,
    break_minutes INTEGER NOT NULL DEFAULT 0,
    welcomed INTEGER NOT NULL DEFAULT 0
);
