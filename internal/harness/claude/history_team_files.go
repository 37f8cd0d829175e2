package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

// A team's files say how it stands, and are deleted within seconds of their use:
//
//	teams/<team>/config.json
//	teams/<team>/inboxes/<member>.json
//	tasks/<team>/<number>.json           a session without a team has its id there
const (
	teamFileSuffix  = ".json"
	teamConfigName  = "config.json"
	inboxesFolder   = "inboxes"
	maxTeamFileSize = 64 << 20
)

func teamFolders(env model.Env) []harness.Folder {
	teams, tasks := filepath.Join(configFolder(env), "teams"), filepath.Join(configFolder(env), "tasks")
	isTeam := func(dir string) bool { return filepath.Dir(dir) == teams }
	isInboxes := func(dir string) bool { return filepath.Base(dir) == inboxesFolder && isTeam(filepath.Dir(dir)) }
	isBoard := func(dir string) bool { return filepath.Dir(dir) == tasks && uuid.Validate(filepath.Base(dir)) != nil }
	sources := func(holds func(dir, name string) bool) func(string) string {
		return func(file string) string {
			if name := filepath.Base(file); strings.HasSuffix(name, teamFileSuffix) && name[0] != '.' && holds(filepath.Dir(file), name) {
				return file
			}
			return ""
		}
	}
	return []harness.Folder{{
		Path:     teams,
		Enter:    func(dir string) bool { return isTeam(dir) || isInboxes(dir) },
		SourceOf: sources(func(dir, name string) bool { return isInboxes(dir) || isTeam(dir) && name == teamConfigName }),
	}, {
		Path:     tasks,
		Enter:    isBoard,
		SourceOf: sources(func(dir, _ string) bool { return isBoard(dir) }),
	}}
}

// teamFile is a reading of one of a team's files. Its exported fields are kept in the position.
type teamFile struct {
	Checksum uint32 `json:"sum"`
	// Members are those that a config lists.
	Members []string `json:"members,omitempty"`

	team     string
	modified time.Time
	facts    []harness.TeamFact
}

// readTeamFile emits nothing for a file that is not whole: it is being written, and the next change is read.
func readTeamFile(path string, position []byte, emit func(harness.Chunk) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > maxTeamFileSize {
		return errors.New("it is too large for one of a team's files, or no plain file")
	}
	data, err := safefile.Read(path, safefile.MaxForeignSize)
	if err != nil {
		return err
	}
	decoded, _ := text.Decode(data) // what is no text is no JSON either
	dir, name := filepath.Dir(path), filepath.Base(path)
	f := teamFile{team: filepath.Base(dir), modified: info.ModTime().UTC()}
	_ = json.Unmarshal(position, &f) // there is none at first
	f.Checksum = crc32.ChecksumIEEE(data)
	switch data := []byte(decoded); {
	case f.team == inboxesFolder && strings.HasPrefix(strings.TrimSpace(decoded), "["):
		f.team = filepath.Base(filepath.Dir(dir))
		err = f.readInbox(data, strings.TrimSuffix(name, teamFileSuffix))
	case name == teamConfigName:
		err = f.readConfig(data)
	default:
		err = f.readTask(data)
	}
	next, _ := json.Marshal(f) // numbers and strings always encode
	if isWhole := err == nil; !isWhole || bytes.Equal(next, position) {
		return nil
	}
	return emit(harness.Chunk{TeamFacts: f.facts, Position: next})
}

// add reports a fact, at the time of the file unless it has a plausible one.
func (f *teamFile) add(at time.Time, fact harness.TeamFact) {
	fact.Team, fact.Origin = f.team, harness.FromFile
	fact.Time = cmp.Or(harness.PlausibleTime(at), f.modified)
	f.facts = append(f.facts, fact)
}

func (f *teamFile) readConfig(data []byte) error {
	var config struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		CreatedAt   int64  `json:"createdAt"`
		LeadAgent   string `json:"leadAgentId"`
		LeadSession string `json:"leadSessionId"`
		Members     []struct {
			Name     string `json:"name"`
			JoinedAt int64  `json:"joinedAt"`
		} `json:"members"`
	}
	if err := decode(data, &config); err != nil || config.LeadSession == "" {
		return err
	}
	lead, _ := memberName(cmp.Or(config.LeadAgent, harness.LeadName))
	f.team = cmp.Or(config.Name, f.team)
	f.add(time.UnixMilli(config.CreatedAt), harness.TeamFact{
		Session: ref(config.LeadSession, ""), Member: &harness.Membership{Name: lead, IsLead: true, CreatesTeam: true, Goal: config.Description},
	})
	var members []string
	for _, m := range config.Members {
		if m.Name != lead && m.Name != "" {
			members = append(members, m.Name)
			f.add(time.UnixMilli(m.JoinedAt), harness.TeamFact{Member: &harness.Membership{Name: m.Name}})
		}
	}
	for _, name := range f.Members {
		if !slices.Contains(members, name) {
			f.add(f.modified, harness.TeamFact{Departure: &harness.Departure{Name: name}})
		}
	}
	f.Members = members
	return nil
}

func (f *teamFile) readInbox(data []byte, member string) error {
	var inbox []struct {
		ID        string `json:"msg_id"`
		From      string `json:"from"`
		Text      string `json:"text"`
		Timestamp string `json:"timestamp"`
		Read      bool   `json:"read"`
	}
	if err := decode(data, &inbox); err != nil {
		return err
	}
	for _, m := range inbox {
		fact, ok := receivedFact(m.From, member, m.Text)
		if !ok {
			continue
		}
		if fact.Message != nil {
			fact.Message.ID, fact.Message.Delivered = m.ID, m.Read
		}
		at, _ := time.Parse(time.RFC3339, m.Timestamp) // add does without
		f.add(at, fact)
	}
	return nil
}

func (f *teamFile) readTask(data []byte) error {
	var task struct {
		ID          string           `json:"id"`
		Subject     string           `json:"subject"`
		Description string           `json:"description"`
		Owner       string           `json:"owner"`
		Status      model.TaskStatus `json:"status"`
		BlockedBy   []string         `json:"blockedBy"`
		Metadata    struct {
			// Internal marks the task by which an older release keeps track of a teammate.
			Internal bool `json:"_internal"`
		} `json:"metadata"`
	}
	if err := decode(data, &task); err != nil || task.ID == "" || task.Metadata.Internal {
		return err
	}
	f.add(f.modified, harness.TeamFact{Task: &harness.TaskChange{
		ID: task.ID, Subject: task.Subject, Description: task.Description, Owner: &task.Owner, Status: task.Status, BlockedBy: task.BlockedBy,
	}})
	return nil
}
