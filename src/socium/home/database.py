"""The tables of `studies.db`. A change to them is a change to the home's format."""

TABLES = """
CREATE TABLE IF NOT EXISTS studies (
    name TEXT PRIMARY KEY, id TEXT NOT NULL, current INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS versions (
    study TEXT NOT NULL, number INTEGER NOT NULL, key TEXT NOT NULL, parent INTEGER, fork INTEGER,
    author TEXT NOT NULL, reason TEXT NOT NULL, created_at TEXT NOT NULL,
    PRIMARY KEY (study, number), UNIQUE (key, study));
CREATE TABLE IF NOT EXISTS names (
    study TEXT NOT NULL, name TEXT NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (study, name));
-- Each moved a name, or else the current version, from `before` to `after`.
CREATE TABLE IF NOT EXISTS operations (
    study TEXT NOT NULL, number INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT, before INTEGER,
    after INTEGER, undoes INTEGER, undone INTEGER NOT NULL, author TEXT NOT NULL,
    created_at TEXT NOT NULL, PRIMARY KEY (study, number));
CREATE TABLE IF NOT EXISTS series (
    study TEXT NOT NULL, number INTEGER NOT NULL, key TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
    PRIMARY KEY (study, number));

-- What a version's run folder must hold, kept here so that the loss of that folder shows.
CREATE TABLE IF NOT EXISTS marks (
    key TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (key, mark));

-- The last row for a subject stands. A subject is a version, a pilot, a series or a file of code.
CREATE TABLE IF NOT EXISTS checkpoints (
    id INTEGER PRIMARY KEY, subject TEXT NOT NULL, status TEXT NOT NULL, route TEXT,
    comment TEXT NOT NULL, decided_at TEXT, digest TEXT NOT NULL, review TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS checkpoints_by_subject ON checkpoints (subject, id);
-- A decision on one page holds for every version whose page has the same basis.
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, basis TEXT NOT NULL, status TEXT NOT NULL, route TEXT NOT NULL,
    comment TEXT NOT NULL, decided_at TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS pages_by_basis ON pages (basis, id);
-- `since` is the last decided checkpoint before it began.
CREATE TABLE IF NOT EXISTS auto_modes (
    id INTEGER PRIMARY KEY, study TEXT, calls INTEGER, tokens INTEGER, cost REAL,
    hours REAL NOT NULL, since INTEGER NOT NULL, route TEXT NOT NULL, started_at TEXT NOT NULL,
    ended_at TEXT);

-- What is left to spend. One that is `within` another spends from both.
CREATE TABLE IF NOT EXISTS allowances (
    account TEXT PRIMARY KEY, calls INTEGER NOT NULL, tokens INTEGER NOT NULL, cost REAL NOT NULL,
    within TEXT);
CREATE TABLE IF NOT EXISTS spending (
    account TEXT NOT NULL, step INTEGER NOT NULL, calls INTEGER NOT NULL,
    tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, cost REAL NOT NULL,
    cache_hits INTEGER NOT NULL, seconds REAL NOT NULL, PRIMARY KEY (account, step));
-- Which accounts asked the same model in the same way, and so tell how fast it is.
CREATE TABLE IF NOT EXISTS paces (way TEXT NOT NULL, account TEXT NOT NULL, UNIQUE (way, account));
"""
