-- The PluralKit or Tupperbox name whose posts are this persona's.
ALTER TABLE personas ADD COLUMN proxy TEXT NOT NULL DEFAULT '';
-- Of a user's first persona: the name that they went by without one.
ALTER TABLE personas ADD COLUMN formerly TEXT NOT NULL DEFAULT '';
