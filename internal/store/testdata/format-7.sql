PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-25 15:38:13');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-25 15:38:13');
INSERT INTO goose_db_version VALUES(3,2,1,'2026-12-29 23:05:25');
INSERT INTO goose_db_version VALUES(4,3,1,'2026-12-30 00:25:00');
INSERT INTO goose_db_version VALUES(5,4,1,'2026-12-30 05:00:00');
INSERT INTO goose_db_version VALUES(6,5,1,'2026-12-30 07:59:49');
INSERT INTO goose_db_version VALUES(7,6,1,'2026-12-30 12:00:00');
INSERT INTO goose_db_version VALUES(8,7,1,'2026-12-31 08:00:00');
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
, alert TEXT, work_check TEXT, best_of INTEGER NOT NULL DEFAULT 0, branch TEXT NOT NULL DEFAULT '', unread INTEGER NOT NULL DEFAULT 0, context TEXT, status_since INTEGER, read_until INTEGER, follow_ups INTEGER NOT NULL DEFAULT 0, queued TEXT, host TEXT NOT NULL DEFAULT '', machine TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO runs VALUES('7f2b277e7ebe7215','29b56b518ac20532','claude','task','','','','sub','','','','completed','','',1772366400000,1772366400000,1772366400000,1772366400000,0,0,NULL,NULL,NULL,'{"state":"done","time":"0001-01-01T00:00:00Z"}','','',0,NULL,'','',NULL,X'00000000000000000000',X'00000000000000000000',10,'',NULL,NULL,0,'',0,NULL,NULL,NULL,0,NULL,'','');
INSERT INTO runs VALUES('0b3466fa453b129a','','codex','session','','','','s2','Watched','/shop','/shop','completed','','',1772366400000,1772366460000,1772366400000,1772366460000,0,0,NULL,NULL,NULL,'{"state":"done","time":"2026-03-01T12:01:00Z"}','','',0,NULL,'','',NULL,X'c801e0a712f02ea006020002000000',X'c801e0a712f02ea006020002000000',12,'','{"action":"warn","detail":"It started 20 subagents within a minute","time":"2026-03-01T12:01:00Z"}',NULL,0,'',0,NULL,NULL,NULL,0,NULL,'','');
INSERT INTO runs VALUES('29b56b518ac20532','','claude','session','','','','top','','','','completed','','',1772366400000,1772366400000,1772366400000,1772366400000,0,0,NULL,NULL,NULL,'{"state":"done","time":"0001-01-01T00:00:00Z"}','','',0,NULL,'','',NULL,X'00a08d060000020002000000',X'00a08d060000020002000000',13,'',NULL,NULL,0,'',0,NULL,NULL,NULL,0,NULL,'','');
INSERT INTO runs VALUES('step','flow','claude','task','server','coder','m','s1','','','','completed','','',1772366400000,1772366460000,1772366400000,1772366460000,1,1,NULL,'{"elapsed_ms":60000}',NULL,NULL,'','',0,NULL,'a','',NULL,X'9811a08d06f02ea0060400040080c6fd1402',X'9811a08d06f02ea0060400040080c6fd1402',15,'Done.',NULL,'{"command":"make test","status":"failed","attempts":3,"output":"FAIL","failure":"exit status 2","retries":2,"timeout":"10m","touched":["Makefile"]}',0,'',0,NULL,NULL,NULL,2,'[{"label":"And the tests","sent_at":"2026-03-01T12:00:30Z"}]','','');
INSERT INTO runs VALUES('best','','','batch','','','','','','','','completed','','',1772366400000,1772366460000,NULL,NULL,0,0,NULL,NULL,NULL,NULL,'','',0,NULL,'','',NULL,X'00000000000000000000',X'00000000000000000000',16,'',NULL,NULL,2,'',0,NULL,NULL,NULL,0,NULL,'','');
INSERT INTO runs VALUES('flow','','','workflow','','','','','Café menu','/w/menu','/shop','blocked','pause','',1772366400000,1772366460000,1772366400000,NULL,0,0,'{"max_workers":2,"timeout":"1m","max_cost":1}',NULL,'["careful"]',NULL,'','',0,NULL,'w','','{"path":"/w/menu","branch":"covey/menu","base":"abc","checkout":"/shop","git_dir":"/shop/.git","target":"main","files":1,"insertions":2,"deletions":0,"commits":0,"ignored":0,"removed":false,"landing":{"status":"conflict","commit":"","files":["menu.txt"],"into":"main","time":"2026-03-01T12:03:00Z"}}',X'00000000000000000000',X'9811a08d06f02ea0060400040080c6fd1402',17,'',NULL,NULL,0,'',0,NULL,NULL,NULL,0,NULL,'','');
CREATE TABLE removed_runs (
    seq INTEGER PRIMARY KEY,
    id  TEXT NOT NULL
) STRICT;
CREATE TABLE sessions (
    key        TEXT NOT NULL, -- unique within the harness
    harness    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    source     TEXT NOT NULL, -- where its text was last read
    PRIMARY KEY (key, harness)
) STRICT, WITHOUT ROWID;
INSERT INTO sessions VALUES('s1','claude','s1','step','');
INSERT INTO sessions VALUES('s2','codex','s2','0b3466fa453b129a','/rollout.jsonl');
INSERT INTO sessions VALUES('sub','claude','sub','7f2b277e7ebe7215','/top.jsonl');
INSERT INTO sessions VALUES('top','claude','top','29b56b518ac20532','/top.jsonl');
CREATE TABLE links (
    run_id TEXT PRIMARY KEY, -- the child's, which may be yet to come
    link   TEXT NOT NULL     -- JSON
) STRICT, WITHOUT ROWID;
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
CREATE TABLE places (
    env TEXT PRIMARY KEY -- JSON
) STRICT, WITHOUT ROWID;
CREATE TABLE assignments (
    run_id     TEXT PRIMARY KEY,
    assignment TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO assignments VALUES('step','{"task":"Write it","agent":{"name":"coder","description":"","source":"","harness":"claude","kind":"","model":"","prompt":"","tools":{"no_web":true},"permissions":"ask","recursion":{"enabled":false}}}');
CREATE TABLE workflows (
    run_id   TEXT PRIMARY KEY,
    workflow TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO workflows VALUES('flow','{"workflow":{"name":"w","description":"","source":"","max_carry":100,"steps":[{"id":"a","agent":"coder","prompt":"{task}","needs":[],"pause":"on_error"}]},"task":"Café menu","dir":"/shop","terms":{"pause":"always"}}');
CREATE TABLE traceparents (
    run_id      TEXT PRIMARY KEY, -- the root's
    traceparent TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO traceparents VALUES('flow','00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01');
CREATE TABLE workflow_steps (
    run_id   TEXT NOT NULL,
    id       TEXT NOT NULL,
    progress TEXT, -- JSON
    PRIMARY KEY (run_id, id)
) STRICT;
INSERT INTO workflow_steps VALUES('flow','a','{"jobs":[{"worker":"step","result":"Done."}],"settled":true}');
CREATE TABLE calls (
    key    INTEGER NOT NULL UNIQUE,
    run_id TEXT NOT NULL,
    time   INTEGER NOT NULL,
    call   BLOB NOT NULL -- a record
) STRICT;
INSERT INTO calls VALUES(-3138060911502289170,'0b3466fa453b129a',1772366400000,X'0c80a8a8949567c801e0a712f02ea006000000000002020107756e6b6e6f776e');
INSERT INTO calls VALUES(2130910538659173402,'29b56b518ac20532',1772370000000,X'0c80e2df97956700a08d06000000000000020202010a756e68656172642d6f66');
INSERT INTO calls VALUES(4573893034656859442,'step',1772366400000,X'0d80a8a8949567d00f000000000000000202000401036d2d32');
INSERT INTO calls VALUES(7748076420210162913,'step',1772366400000,X'0c80a8a8949567c801a08d06f02ea00600000000000202010a756e68656172642d6f66');
CREATE TABLE likenesses (
    key INTEGER PRIMARY KEY
) STRICT;
CREATE TABLE claims (
    run_id TEXT NOT NULL,
    key    INTEGER NOT NULL,
    copy   INTEGER NOT NULL,
    PRIMARY KEY (run_id, key)
) STRICT, WITHOUT ROWID;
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
    partial_calls  INTEGER NOT NULL, estimated_cost INTEGER NOT NULL DEFAULT 0, estimated_calls INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, model, quarter)
) STRICT, WITHOUT ROWID;
INSERT INTO spend VALUES('0b3466fa453b129a','unknown',1772366400000,100,150000,3000,400,1,0,1,0,0,0);
INSERT INTO spend VALUES('29b56b518ac20532','unheard-of',1772370000000,0,50000,0,0,1,0,1,0,0,0);
INSERT INTO spend VALUES('step','m',1772366400000,0,0,0,0,0,0,0,0,0,0);
INSERT INTO spend VALUES('step','m-2',1772366400000,1000,0,0,0,1,0,1,0,22000000,1);
INSERT INTO spend VALUES('step','unheard-of',1772366400000,100,50000,3000,400,1,0,1,0,0,0);
CREATE TABLE step_pages (
    id     INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL,
    steps  BLOB NOT NULL
) STRICT;
INSERT INTO step_pages VALUES(1,'step',X'0980a8a8949567c80128f02ea00600000000030d316d76366e7635346b383469700463616c6c016d0380a8a8949567c0d1af9495670205017404746f6f6c046d616b650442617368076e6f2072756c65');
INSERT INTO step_pages VALUES(2,'0b3466fa453b129a',X'0980a8a8949567c80128f02ea00600000200030d33386233663978306b316f6d6d0463616c6c07756e6b6e6f776e');
INSERT INTO step_pages VALUES(3,'29b56b518ac20532',X'0c80a8a894956700a08d06000000000000000202030d316d76366e7635346b383469700463616c6c0a756e68656172642d6f660c80e2df97956700a08d06000000000000000202030c67367473717237787a6278360463616c6c0a756e68656172642d6f66');
INSERT INTO step_pages VALUES(4,'7f2b277e7ebe7215',X'0c80a8a894956700e0a712000000000000000202030d33386233663978306b316f6d6d0463616c6c0a756e68656172642d6f66');
INSERT INTO step_pages VALUES(5,'step',X'0d80a8a8949567d00f0000000000000000020004030c7972306472676863356474650463616c6c036d2d32');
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
, input TEXT, ruling TEXT, host TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO asks VALUES('ask','flow','pause','open','','step a has completed','',NULL,'[{"label":"continue","keys":"","risk":"low","effect":"allow"}]',1772366460000,1,NULL,NULL,'');
INSERT INTO asks VALUES('edit','0b3466fa453b129a','permission','open','apply_patch','menu.txt','',NULL,NULL,1772366520000,2,'{"dir":"/shop","paths":["/shop/menu.txt"]}','{"finding":"open","own_edit":true,"like":[{"tool":"edit","match":"**","decision":"allow"}]}','');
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
, host TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO teams VALUES('team','menu','0b3466fa453b129a',1,'Ship','completed','',1772366400000,1772366460000,6,'');
CREATE TABLE team_members (
    team_id TEXT NOT NULL,
    name    TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    resident INTEGER NOT NULL DEFAULT 0, -- it lives in a watched lead's process, and has not been shut down
    PRIMARY KEY (team_id, name)
) STRICT, WITHOUT ROWID;
INSERT INTO team_members VALUES('team','coder','step',0);
INSERT INTO team_members VALUES('team','lead','0b3466fa453b129a',0);
CREATE TABLE team_tasks (
    team_id TEXT NOT NULL,
    id      TEXT NOT NULL,
    task    TEXT NOT NULL, -- JSON
    PRIMARY KEY (team_id, id)
) STRICT;
INSERT INTO team_tasks VALUES('team','1','{"id":"1","subject":"Write","description":"","owner":"coder","status":"completed","blocked_by":null,"updated_at":"0001-01-01T00:00:00Z"}');
CREATE TABLE team_messages (
    team_id TEXT NOT NULL,
    id      TEXT NOT NULL,
    message TEXT NOT NULL, -- JSON
    PRIMARY KEY (team_id, id)
) STRICT;
INSERT INTO team_messages VALUES('team','1','{"id":"1","from":"coder","to":"lead","content":"Ready","time":"2026-03-01T12:01:00Z","delivered":true}');
CREATE TABLE team_facts (
    key     BLOB PRIMARY KEY, -- a hash of the fact
    harness TEXT NOT NULL,
    team    TEXT NOT NULL, -- its name, if the source says
    run_id  TEXT NOT NULL, -- of the fact's session, if it has one
    time    INTEGER NOT NULL,
    fact    TEXT NOT NULL -- JSON
) STRICT;
CREATE TABLE audit (
    id     INTEGER PRIMARY KEY,
    time   INTEGER NOT NULL,
    action TEXT NOT NULL,
    run_id TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1772366400000,'start','flow','workflow w');
CREATE TABLE trusted_files (
    path TEXT PRIMARY KEY,
    hash TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO trusted_files VALUES('/shop/.covey/covey.json','beef');
CREATE TABLE state (
    seq     INTEGER NOT NULL, -- of the last change
    prices  TEXT NOT NULL,    -- the fingerprint of the table that priced the spend
    horizon INTEGER NOT NULL  -- history from before it has been pruned, and is not read again
, epoch TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO state VALUES(17,'daeae6257bf1c672',0,'5F0C2A9E41D7B368');
CREATE TABLE bills (
    run_id TEXT NOT NULL,
    model  TEXT NOT NULL,
    bill   TEXT NOT NULL, -- JSON
    PRIMARY KEY (run_id, model)
) STRICT, WITHOUT ROWID;
INSERT INTO bills VALUES('29b56b518ac20532','unheard-of','{"model":"unheard-of","time":"2026-03-01T12:00:00Z","input":0,"output":200000,"cache_read":0,"cache_write":0,"cost":12}');
CREATE TABLE checkouts (
    run_id     TEXT PRIMARY KEY,
    repository TEXT NOT NULL,    -- host and path, with no credentials
    project    TEXT NOT NULL,    -- as the run's own folder gives it
    gone       INTEGER NOT NULL, -- covey has never seen that folder
    renamed    INTEGER NOT NULL  -- the project is not named as the repository is
) STRICT, WITHOUT ROWID;
INSERT INTO checkouts VALUES('0b3466fa453b129a','example.com/acme/shop','/shop',0,0);
CREATE TABLE guards (
    run_id TEXT PRIMARY KEY,
    record TEXT -- JSON
) STRICT, WITHOUT ROWID;
INSERT INTO guards VALUES('0b3466fa453b129a','{"guard":{"max_tokens":1000,"max_cost":2,"action":"warn"},"since":"2026-03-01T12:00:00Z","own":{"max_tokens":1000},"raised":{"max_tokens":2100},"warned":["max_tokens"],"subagents":3}');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',8);
CREATE INDEX runs_by_parent ON runs (parent_id);
CREATE INDEX runs_by_seq ON runs (seq);
CREATE INDEX runs_live ON runs (parent_id) WHERE status NOT IN ('completed', 'failed', 'cancelled');
CREATE INDEX claims_by_key ON claims (key);
CREATE INDEX step_pages_by_run ON step_pages (run_id);
CREATE INDEX asks_by_seq ON asks (seq);
CREATE INDEX asks_open ON asks (created_at) WHERE state = 'open';
CREATE INDEX teams_by_seq ON teams (seq);
CREATE INDEX team_facts_by_team ON team_facts (team);
CREATE INDEX team_facts_by_run ON team_facts (run_id, team, time);
CREATE INDEX checkouts_by_rank ON checkouts (repository, gone, renamed, length(project), project);
CREATE INDEX runs_by_update ON runs (updated_at);
CREATE INDEX runs_unread ON runs (status_since) WHERE unread;
CREATE TABLE former_branches (
    run_id TEXT NOT NULL,
    until  INTEGER NOT NULL, -- when the run was first seen on the next
    branch TEXT NOT NULL,
    PRIMARY KEY (run_id, until)
) STRICT, WITHOUT ROWID;
CREATE TABLE quotas (
    harness TEXT NOT NULL,
    name    TEXT NOT NULL,
    minutes INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    track   TEXT NOT NULL, -- JSON
    PRIMARY KEY (harness, name, minutes)
) STRICT, WITHOUT ROWID;
INSERT INTO quotas VALUES('codex','',300,1772366400000,'{"latest":{"harness":"codex","window_minutes":300,"used_percent":85,"resets_at":"2026-03-01T14:00:00Z","seen_at":"2026-03-01T12:00:00Z"},"base":{"percent":60,"time":"2026-03-01T11:15:00Z"},"next":{"percent":80,"time":"2026-03-01T11:50:00Z"},"warned":80}');
CREATE INDEX runs_by_host ON runs (host) WHERE host != '';
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    destination TEXT NOT NULL,
    version     TEXT NOT NULL DEFAULT '',
    cursor      TEXT NOT NULL DEFAULT '',
    seen_at     INTEGER,
    overlaps    INTEGER NOT NULL DEFAULT 0, -- it has sent something that another host had sent first
    quotas      TEXT -- JSON
) STRICT, WITHOUT ROWID;
CREATE TABLE copied_calls (
    key     INTEGER NOT NULL UNIQUE,
    run_id  TEXT NOT NULL,
    time    INTEGER NOT NULL,
    call    BLOB NOT NULL,
    worker  TEXT NOT NULL,   -- the run whose calls it sums, if it is a sum
    covered INTEGER NOT NULL -- that run is in the store, and counts in its place
) STRICT;
CREATE INDEX copied_calls_by_run ON copied_calls (run_id);
CREATE INDEX copied_calls_by_worker ON copied_calls (worker) WHERE worker != '';
COMMIT;
