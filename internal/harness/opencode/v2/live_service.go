package v2

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// turnsQuery selects the sessions whose turn is under way, and their ancestors. A turn stays unfinished in
// storage if its server died, so it must have begun since a time. It also does after a refusal without
// a message, which the last message shows. covey's own workers report for themselves.
const turnsQuery = `
	WITH RECURSIVE busy(id) AS (
		SELECT id FROM session_v2 s
		WHERE time_suspended IS NOT NULL AND time_busy > coalesce(time_idle, 0) AND time_busy >= ?
			AND coalesce(metadata, '') NOT LIKE '%"` + runKey + `"%'
			AND (SELECT data ->> '$.error.type' FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1) IS NOT 'aborted'
	), family(id) AS (
		SELECT id FROM busy UNION SELECT parent_id FROM session_v2 JOIN family USING (id) WHERE parent_id IS NOT NULL
	)
	SELECT id, coalesce(parent_id, ''), directory, coalesce(title, ''), id IN busy, coalesce(iif(id IN busy, time_busy, time_idle), 0)
	FROM family CROSS JOIN session_v2 USING (id) ORDER BY time_created`

// ServiceSessions returns the sessions at work in a background service that lacks covey's plugin.
// Its API takes a password, so they come from the database, in which waiting looks like working.
func ServiceSessions(ctx context.Context, env model.Env) (sessions []harness.LiveSession) {
	path := common.DatabasePath(env)
	if len(readTurns(ctx, path, 0)) == 0 { // which is cheaper than to look for the service
		return nil
	}
	service, runs := findService(env)
	if !runs || bridge.IsListening(ctx, filepath.Join(bridge.Dir(env), strconv.Itoa(service.PID)+serverSocket)) {
		return nil
	}
	for _, l := range readTurns(ctx, path, service.Started.UnixMilli()) {
		sign := model.Sign{Source: model.SourceTranscript, Status: model.StatusIdle, Time: l.Since.Time()}
		if l.Busy {
			sign.Status = model.StatusRunning
		}
		sessions = append(sessions, harness.LiveSession{
			Ref: record.Ref(l.ID), Parent: record.Ref(l.ParentID), PID: service.PID, Shared: true,
			Cwd: l.Directory, Title: l.Title, Sign: sign, Attach: common.ResumeCommand(l.ID),
		})
	}
	return sessions
}

// readTurns gives nothing for a database of 1.x, or one that no server has open.
func readTurns(ctx context.Context, path string, sinceMilli int64) (turns []bridge.Listing) {
	if _, err := os.Stat(path + "-wal"); err != nil {
		return nil
	}
	fields := func(l *bridge.Listing) []any {
		return []any{&l.ID, &l.ParentID, &l.Directory, &l.Title, &l.Busy, &l.Since}
	}
	_ = database.Use(path, func(db *database.DB) (err error) { // the history reports what cannot be read
		turns, err = database.Query(ctx, db, fields, turnsQuery, sinceMilli)
		return err
	})
	return turns
}

// findService knows an environment's service by its folder, which is the home folder.
func findService(env model.Env) (proc.Info, bool) {
	home, err := filepath.EvalSymlinks(env.Get("HOME"))
	if err != nil {
		return proc.Info{}, false
	}
	for _, processes := range proc.Snapshot() {
		for _, p := range processes {
			if strings.Contains(p.Name, common.Name) && isService(proc.Args(p.PID)) && proc.Cwd(p.PID) == home {
				return p, true
			}
		}
	}
	return proc.Info{}, false
}

func isService(argv []string) bool { return slices.Contains(argv, "--service") }
