-- Moderation records belong to no story, so nothing that is done to a story rewinds them.
CREATE TABLE blocks (
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    reason TEXT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (realm, user_id)
);

-- `user_id` acted. `subject` names what was acted on, with users as <@id>, and quotes no story.
CREATE TABLE audit (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL
);
CREATE INDEX audit_of_realm ON audit (realm, id);

-- `user_id` reported a message. Its words are read from `turn_id`, and never copied here.
CREATE TABLE reports (
    id BIGINT PRIMARY KEY,
    realm TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    reason TEXT NOT NULL,
    place_id BIGINT NOT NULL,
    message_id BIGINT NOT NULL,
    ours INTEGER NOT NULL DEFAULT 0, -- the bot sent it, and so can delete it
    webhook_id BIGINT,
    turn_id BIGINT REFERENCES turns (id) ON DELETE SET NULL,
    accused_id BIGINT, -- the user who wrote the message, or prompted the reply
    character_id BIGINT,
    undeleted INTEGER NOT NULL DEFAULT 0, -- Remove left a message that the bot could not delete
    -- The copy in the moderators' channel, which does hold words.
    posted_channel_id BIGINT,
    posted_message_id BIGINT
);
CREATE INDEX reports_of_message ON reports (message_id);
CREATE INDEX reports_of_realm ON reports (realm, id);
CREATE INDEX reports_of_user ON reports (user_id, at);
CREATE INDEX reports_of_copy ON reports (posted_message_id);
CREATE INDEX reports_of_turn ON reports (turn_id);

-- Everyone whose words the posted copy quotes: the reporter, and the writers of what it shows.
CREATE TABLE report_quotes (
    report_id BIGINT NOT NULL REFERENCES reports (id) ON DELETE CASCADE,
    user_id BIGINT NOT NULL,
    PRIMARY KEY (report_id, user_id)
);

-- A report is open until it has one of these. `user_id` decided.
CREATE TABLE report_decisions (
    report_id BIGINT NOT NULL REFERENCES reports (id) ON DELETE CASCADE,
    decision TEXT NOT NULL,
    user_id BIGINT NOT NULL,
    at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (report_id, decision)
);
