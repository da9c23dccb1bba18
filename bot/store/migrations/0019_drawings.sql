-- What a picture turn shows. The turn's text describes it, and the row goes when that is blanked.
CREATE TABLE drawings (
    turn_id BIGINT PRIMARY KEY REFERENCES turns (id) ON DELETE CASCADE,
    rating TEXT NOT NULL,
    caveat TEXT NOT NULL,
    jpeg BYTEA NOT NULL
);
