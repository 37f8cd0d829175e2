package v1

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// sessionRecord is a session's row or file.
type sessionRecord struct {
	ID        string `json:"id"`
	ParentID  string `json:"parentID"`
	Title     string `json:"title"`
	Directory string `json:"directory"`
	Version   string `json:"version"`
	Time      struct {
		Created record.Millis `json:"created"`
	} `json:"time"`
}

// conversation is a stored session, whose messages are loaded on demand.
type conversation struct {
	sessionRecord
	// root is the top of the session's tree, or "" for the top itself.
	root string
	// messages are ids, the oldest first.
	messages []string
	load     func(messageID string) (records, error)
}

// rootOf follows a session's parents to the top. Parents that go round in a circle count as none.
func rootOf(s *sessionRecord, parentOf func(id string) (string, error)) (root string, err error) {
	seen := map[string]bool{s.ID: true}
	for id := s.ParentID; id != "" && err == nil; id, err = parentOf(id) {
		if seen[id] {
			s.ParentID = ""
			return "", nil
		}
		root, seen[id] = id, true
	}
	return root, err
}

func (c conversation) entry(id string) (entry, error) {
	rs, err := c.load(id)
	return newEntry(id, rs, c.sessionRecord), err
}

// summary returns the session as it stands, without calls and steps.
func (c conversation) summary(changed []string) (harness.Session, error) {
	end, err := c.ending(changed)
	if err != nil {
		return harness.Session{}, err
	}
	title, err := c.title()
	s := harness.Session{
		Ref: record.Ref(c.ID), Parent: record.Ref(c.ParentID), Root: record.Ref(c.root),
		Title:     title,
		Agent:     cmp.Or(end.last.Agent, end.call.Mode),
		Model:     cmp.Or(end.call.String(), end.last.Model.String()),
		Cwd:       cmp.Or(c.Directory, end.call.Path.Cwd),
		Result:    end.reply,
		CreatedAt: c.Time.Created.Time(),
		UpdatedAt: record.Latest(c.Time.Created, end.last.updated(), end.call.updated()).Time(),
	}
	if end.last.isCompaction() || s.Agent == "compaction" {
		s.Agent = ""
	}
	if end.call.isCall() {
		s.Activity = end.call.activity()
	}
	if end.last.inherited { // a fork that has yet to be prompted
		s.Turn = model.Turn{State: model.TurnDone, Time: s.CreatedAt}
	} else if end.last.isKnown() {
		s.Turn = turnOf(end.last, end.call)
	}
	return s, err
}

// ending is the last message, call and reply of a conversation.
type ending struct {
	last, call entry
	reply      string
}

// ending reads backward. A reply from before the changed messages is known
// already, so it looks no further for one.
func (c conversation) ending(changed []string) (end ending, err error) {
	unseen := map[string]bool{}
	for _, id := range changed {
		unseen[id] = true
	}
	for _, id := range slices.Backward(c.messages) {
		if end.call.isCall() && (end.reply != "" || len(unseen) == 0) {
			break
		}
		delete(unseen, id)
		e, err := c.entry(id)
		if err != nil {
			return end, err
		}
		if !end.last.isKnown() {
			end.last = e
		}
		if !e.isCall() {
			continue
		}
		if !end.call.isCall() {
			end.call = e
		}
		end.reply = e.text()
	}
	return end, nil
}

var (
	defaultTitle = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z)?( \(fork #\d+\))?$`)
	})
	subagentSuffix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(` \(@.+ subagent\)$`)
	})
)

// title returns the session's own title, or else its first prompt.
func (c conversation) title() (string, error) {
	const firstMessages = 4
	if match := defaultTitle().FindStringSubmatch(c.Title); match != nil {
		for _, id := range c.messages[:min(firstMessages, len(c.messages))] {
			e, err := c.entry(id)
			if prompt := e.text(); err != nil || prompt != "" && !e.isCall() {
				return harness.Label(prompt) + match[1], err
			}
		}
	}
	return harness.Label(subagentSuffix().ReplaceAllString(c.Title, "")), nil
}

func (c conversation) texts(want func(stepID string) bool) (map[string]model.StepText, error) {
	texts := map[string]model.StepText{}
	for _, id := range c.messages {
		e, err := c.entry(id)
		if err != nil {
			return nil, err
		}
		for _, p := range e.parts {
			if _, isStep := p.step(e.message); isStep && want(p.ID) {
				texts[p.ID] = p.wholeText()
			}
		}
	}
	return texts, nil
}
