const first = `CREATE TABLE usage (
  root_id TEXT NOT NULL,
  day TEXT NOT NULL,
  person TEXT NOT NULL,
  model TEXT NOT NULL,
  place TEXT,
  calls BIGINT NOT NULL,
  input BIGINT NOT NULL,
  output BIGINT NOT NULL,
  cache_read BIGINT NOT NULL,
  cache_write BIGINT NOT NULL,
  PRIMARY KEY (root_id, day, person, model)
) WITHOUT ROWID;
CREATE INDEX usage_by_day ON usage (day, model);
CREATE INDEX usage_by_place ON usage (place, day, person) WHERE place IS NOT NULL;
CREATE TABLE budget_notices (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  person TEXT NOT NULL,
  day TEXT NOT NULL,
  cap BIGINT NOT NULL,
  PRIMARY KEY (session_id, person, day, cap)
)`;

// The job joins the key, which SQLite can change only by copying the table. `cost` is in billionths of a dollar, so
// that sums are exact. `unpriced` is 1 if the row holds a call whose price is unknown, as all earlier rows do.
const withCosts = `CREATE TABLE errand_priced_usage (
  root_id TEXT NOT NULL,
  day TEXT NOT NULL,
  person TEXT NOT NULL,
  model TEXT NOT NULL,
  job TEXT NOT NULL DEFAULT '',
  place TEXT,
  calls BIGINT NOT NULL,
  input BIGINT NOT NULL,
  output BIGINT NOT NULL,
  cache_read BIGINT NOT NULL,
  cache_write BIGINT NOT NULL,
  cost BIGINT NOT NULL DEFAULT 0,
  unpriced INTEGER NOT NULL DEFAULT 1,
  PRIMARY KEY (root_id, day, person, model, job)
) WITHOUT ROWID;
INSERT INTO errand_priced_usage (root_id, day, person, model, place, calls, input, output, cache_read, cache_write)
SELECT root_id, day, person, model, place, calls, input, output, cache_read, cache_write FROM usage;
DROP TABLE usage;
ALTER TABLE errand_priced_usage RENAME TO usage;
CREATE INDEX usage_by_day ON usage (day, model);
CREATE INDEX usage_by_place ON usage (place, day, person) WHERE place IS NOT NULL;
CREATE TABLE errand_limit_notices (subject TEXT PRIMARY KEY, last_day TEXT NOT NULL);
DROP TABLE budget_notices`;

export const usageSchema = [first, withCosts];
