-- Whether the user has agreed to have their speech decoded in live calls.
ALTER TABLE consents ADD COLUMN may_be_heard INTEGER NOT NULL DEFAULT 0;
