-- A database of format 1 may hold all this and have no record of migrations.

CREATE TABLE IF NOT EXISTS projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    root TEXT NOT NULL UNIQUE,
    opened_at INTEGER NOT NULL
);

-- `summary` repeats what the run's events say, so that a list reads one row a run.
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects (id),
    started_at INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    summary TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_project ON runs (project, started_at);
CREATE INDEX IF NOT EXISTS runs_unfinished ON runs (id) WHERE NOT finished;

CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL,
    turn INTEGER NOT NULL,
    at INTEGER NOT NULL,
    shapes_state INTEGER NOT NULL,
    event TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_run ON events (run, seq);
CREATE INDEX IF NOT EXISTS events_by_turn ON events (run, turn, seq);
CREATE INDEX IF NOT EXISTS events_shaping_state ON events (run, seq) WHERE shapes_state;
CREATE INDEX IF NOT EXISTS events_of_subagents ON events (run, seq) WHERE instr(event, '"kind":"subagent"');

-- Requests to a run from any process. The run's owner takes them out.
CREATE TABLE IF NOT EXISTS controls (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL,
    control TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects (id),
    rule TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (project, rule)
);

PRAGMA user_version = 1;
