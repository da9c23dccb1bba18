-- Who has rewritten a character's turn. Its words are then theirs too, to export and to erase.
CREATE TABLE editors (
    turn_id BIGINT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    PRIMARY KEY (turn_id, user_id)
);
