-- The timeline in which a turn was written, which says who may have read it. NULL: anyone.
-- It has no foreign key, since a deleted timeline's turns must not become everybody's.
ALTER TABLE turns ADD COLUMN written_in BIGINT;
