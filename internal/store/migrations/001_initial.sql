-- Times are Unix milliseconds, and money is billionths of a dollar.

-- +goose Up
CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    parent_id  TEXT NOT NULL,
    harness    TEXT NOT NULL,
    role       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    agent      TEXT NOT NULL,
    model      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    title      TEXT NOT NULL,
    cwd        TEXT NOT NULL,
    project    TEXT NOT NULL,
    status     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    activity   TEXT NOT NULL,
    created_at INTEGER,
    updated_at INTEGER,
    started_at INTEGER,
    ended_at   INTEGER,
    position   INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    limits     TEXT, -- JSON
    clock      TEXT, -- JSON
    warnings   TEXT, -- JSON
    turn       TEXT, -- JSON
    parent_step_id TEXT NOT NULL,
    evidence   TEXT NOT NULL,
    pid        INTEGER NOT NULL,
    pane       TEXT, -- JSON
    handle     TEXT NOT NULL,
    execution  TEXT NOT NULL,
    worktree   TEXT, -- JSON
    usage      BLOB NOT NULL, -- the sum of the run's spend
    tree_usage BLOB NOT NULL,
    seq        INTEGER NOT NULL, -- of the last change
    result     TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_parent ON runs (parent_id);
CREATE INDEX runs_by_seq ON runs (seq);
CREATE INDEX runs_live ON runs (parent_id) WHERE status NOT IN ('completed', 'failed', 'cancelled');

-- For the readers of events.
CREATE TABLE removed_runs (
    seq INTEGER PRIMARY KEY,
    id  TEXT NOT NULL
) STRICT;

-- A worker has one session for each attempt, and a watched run just one.
CREATE TABLE sessions (
    key        TEXT NOT NULL, -- unique within the harness
    harness    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    source     TEXT NOT NULL, -- where its text was last read
    PRIMARY KEY (key, harness)
) STRICT, WITHOUT ROWID;

-- What parents' transcripts say of their children.
CREATE TABLE links (
    run_id TEXT PRIMARY KEY, -- the child's, which may be yet to come
    link   TEXT NOT NULL     -- JSON
) STRICT, WITHOUT ROWID;

-- The files and databases that history is read from.
CREATE TABLE sources (
    path     TEXT PRIMARY KEY,
    harness  TEXT NOT NULL,
    stamp    INTEGER NOT NULL, -- of its files, when it was last read to its end
    size     INTEGER NOT NULL,
    version  TEXT NOT NULL,
    problem  TEXT NOT NULL,
    skips    TEXT, -- JSON
    position BLOB
) STRICT;

-- Where clients have said that their harnesses' folders are.
CREATE TABLE places (
    env TEXT PRIMARY KEY -- JSON
) STRICT, WITHOUT ROWID;

-- What it takes to continue a worker, less its environment.
CREATE TABLE assignments (
    run_id     TEXT PRIMARY KEY,
    assignment TEXT NOT NULL -- JSON
) STRICT;

-- What it takes to resume a workflow, less its environment.
CREATE TABLE workflows (
    run_id   TEXT PRIMARY KEY,
    workflow TEXT NOT NULL -- JSON
) STRICT;

-- The trace context of the caller that started a tree.
CREATE TABLE traceparents (
    run_id      TEXT PRIMARY KEY, -- the root's
    traceparent TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE workflow_steps (
    run_id   TEXT NOT NULL,
    id       TEXT NOT NULL,
    progress TEXT, -- JSON
    PRIMARY KEY (run_id, id)
) STRICT;

-- The ledger: one row per model call, keyed by a hash of the call's identity.
-- The key is not the rowid, or every transaction would rewrite every page.
CREATE TABLE calls (
    key    INTEGER NOT NULL UNIQUE,
    run_id TEXT NOT NULL,
    time   INTEGER NOT NULL,
    call   BLOB NOT NULL -- a record
) STRICT;

-- The likenesses, hashed, of which an original call is known, and the keys of pruned calls.
CREATE TABLE likenesses (
    key INTEGER PRIMARY KEY
) STRICT;

-- The runs that hold a call whose owner may change as they grow.
CREATE TABLE claims (
    run_id TEXT NOT NULL,
    key    INTEGER NOT NULL,
    copy   INTEGER NOT NULL,
    PRIMARY KEY (run_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX claims_by_key ON claims (key);

-- The ledger, priced and summed by quarter of an hour.
CREATE TABLE spend (
    run_id         TEXT NOT NULL,
    model          TEXT NOT NULL,
    quarter        INTEGER NOT NULL, -- the time at which it starts
    input          INTEGER NOT NULL,
    output         INTEGER NOT NULL,
    cache_read     INTEGER NOT NULL,
    cache_write    INTEGER NOT NULL,
    calls          INTEGER NOT NULL,
    cost           INTEGER NOT NULL,
    unpriced_calls INTEGER NOT NULL,
    partial_calls  INTEGER NOT NULL,
    PRIMARY KEY (run_id, model, quarter)
) STRICT, WITHOUT ROWID;

-- A run's trace is a log of reports of steps, many to a page.
CREATE TABLE step_pages (
    id     INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL,
    steps  BLOB NOT NULL
) STRICT;
CREATE INDEX step_pages_by_run ON step_pages (run_id);

CREATE TABLE asks (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    state      TEXT NOT NULL,
    tool       TEXT NOT NULL,
    summary    TEXT NOT NULL,
    detail     TEXT NOT NULL,
    questions  TEXT, -- JSON
    actions    TEXT, -- JSON
    created_at INTEGER,
    seq        INTEGER NOT NULL
) STRICT;
CREATE INDEX asks_by_seq ON asks (seq);
CREATE INDEX asks_open ON asks (created_at) WHERE state = 'open';

CREATE TABLE teams (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    lead_id    TEXT NOT NULL,
    own        INTEGER NOT NULL,
    goal       TEXT NOT NULL,
    status     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    started_at INTEGER,
    ended_at   INTEGER,
    seq        INTEGER NOT NULL
) STRICT;
CREATE INDEX teams_by_seq ON teams (seq);

CREATE TABLE team_members (
    team_id TEXT NOT NULL,
    name    TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    resident INTEGER NOT NULL DEFAULT 0, -- it lives in a watched lead's process, and has not been shut down
    PRIMARY KEY (team_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE team_tasks (
    team_id TEXT NOT NULL,
    id      TEXT NOT NULL,
    task    TEXT NOT NULL, -- JSON
    PRIMARY KEY (team_id, id)
) STRICT;

CREATE TABLE team_messages (
    team_id TEXT NOT NULL,
    id      TEXT NOT NULL,
    message TEXT NOT NULL, -- JSON
    PRIMARY KEY (team_id, id)
) STRICT;

-- All that sources have said of harnesses' own teams, from which those are worked out.
CREATE TABLE team_facts (
    key     BLOB PRIMARY KEY, -- a hash of the fact
    harness TEXT NOT NULL,
    team    TEXT NOT NULL, -- its name, if the source says
    run_id  TEXT NOT NULL, -- of the fact's session, if it has one
    time    INTEGER NOT NULL,
    fact    TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX team_facts_by_team ON team_facts (team);
CREATE INDEX team_facts_by_run ON team_facts (run_id, team, time);

CREATE TABLE audit (
    id     INTEGER PRIMARY KEY,
    time   INTEGER NOT NULL,
    action TEXT NOT NULL,
    run_id TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;

CREATE TABLE trusted_files (
    path TEXT PRIMARY KEY,
    hash TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- One row.
CREATE TABLE state (
    seq     INTEGER NOT NULL, -- of the last change
    prices  TEXT NOT NULL,    -- the fingerprint of the table that priced the spend
    horizon INTEGER NOT NULL  -- history from before it has been pruned, and is not read again
) STRICT;
INSERT INTO state VALUES (0, '', 0);
