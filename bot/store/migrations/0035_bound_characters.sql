-- In a bound channel, what each character answers, as JSON. One who is left out goes by `binding`.
ALTER TABLE timelines ADD COLUMN answers TEXT NOT NULL DEFAULT '{}';
