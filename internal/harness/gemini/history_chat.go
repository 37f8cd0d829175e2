package gemini

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/harness/format/transcript"
	"covey/internal/model"
	"covey/internal/sys/safefile"
)

// chat implements jsonl.Parser for the file of one session. Its exported fields are kept in the position.
//
// The file is a log of edits: a message is written again whenever it changes, and may be removed later.
// A removed message was still paid for, so its call and its steps stay.
type chat struct {
	ID     string            `json:"id,omitempty"`
	Cwd    string            `json:"cwd,omitempty"`
	Thread transcript.Thread `json:"thread,omitzero"`

	// Latest is the id of the conversation's last message, and Answer that of the model's last.
	Latest   string    `json:"latest,omitempty"`
	Answer   string    `json:"answer,omitempty"`
	AnswerAt time.Time `json:"answer_at,omitzero"`

	// Reopened says that the session has just been resumed or compressed. Compression writes the messages that it
	// keeps again, under new ids. So a prompt is Held until the next line shows that it is no such copy.
	Reopened bool       `json:"reopened,omitempty"`
	Held     heldPrompt `json:"held,omitzero"`

	path  string
	links []harness.Link
	skips []harness.Skip
}

type heldPrompt struct {
	ID    string    `json:"id"`
	Label string    `json:"label"`
	Time  time.Time `json:"time"`
}

var (
	errUnknownRecord = jsonl.Lossy(errors.New("chat record in an unknown layout"))
	errUnknownTokens = jsonl.Lossy(errors.New("token usage in an unknown form"))

	mentionsTokens = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[tT]oken(s|Count)"\s*:\s*[{1-9]`) })
)

// Add implements jsonl.Parser.
func (c *chat) Add(line []byte, number int) error {
	record, ok := jsonvalue.Parse(line)
	if !ok {
		return jsonl.ErrDamaged
	}
	lineID := "line-" + strconv.Itoa(number)
	switch {
	case record.Str("id") != "" && record.Str("type") != "":
		return c.addMessage(record)
	case record.Get("$set") != nil:
		c.addUpdate(record.Object("$set"))
	case record.Get("$patch") != nil:
		c.addPatch(lineID, record.Object("$patch"))
	case record.Get("$rewindTo") != nil:
		c.addRewind(lineID)
	case record.Str("sessionId") != "" && record.Get("startTime") != nil:
		c.addHeader(record)
		for _, message := range record.Get("messages").List() {
			if err := c.addMessage(message.Object()); err != nil {
				c.skip(err, strconv.Itoa(number))
			}
		}
	case number == 1 || mentionsTokens().Match(line):
		return errUnknownRecord
	}
	return nil
}

// skip reports a message in an unknown layout, among others that can be read.
func (c *chat) skip(reason error, where string) {
	c.skips = append(c.skips, harness.Skip{Reason: reason.Error(), Where: where, Lossy: true})
}

func (c *chat) addHeader(header jsonvalue.Object) {
	c.ID = cmp.Or(c.ID, header.Str("sessionId"))
	c.Thread.Advance(header.Time("startTime"))
	c.setSummary(header)
}

// setSummary takes a session's generated title. A subagent's summary is its result.
func (c *chat) setSummary(fields jsonvalue.Object) {
	if title := harness.Label(fields.Str("summary")); title != "" && c.parent() == "" {
		c.Thread.Title = title
		c.Thread.Touch()
	}
}

func (c *chat) addUpdate(fields jsonvalue.Object) {
	if held := c.Held; held.ID != "" {
		c.Latest = held.ID
		c.Thread.Prompt(held.ID, held.Time, jsonvalue.Plain(held.Label))
	}
	c.Reopened, c.Held = fields.Get("sessionId") != nil, heldPrompt{}
	c.setSummary(fields)
	for _, message := range fields.Get("messages").List() {
		c.addCall(message.Object())
	}
}

func (c *chat) addPatch(id string, patch jsonvalue.Object) {
	removed := patch.Get("removeIds").List()
	removesLatest := slices.ContainsFunc(removed, func(id jsonvalue.Value) bool { return id.Text().Is(c.Latest) })
	switch {
	case c.Held.ID != "" && len(removed) > 0:
		c.Thread.Compacted(id, c.Thread.Updated, nil)
		c.Held = heldPrompt{}
	case removesLatest && c.isMidTurn():
		c.Thread.Interrupt(id, c.Thread.Updated, "")
	}
}

// addRewind takes the removal of the last messages: by a person between turns, or else by a turn that was cancelled or has failed.
// An error may follow, so the end of a turn makes no step.
func (c *chat) addRewind(id string) {
	switch {
	case c.isMidTurn():
		c.Thread.Abandon(c.Thread.Updated)
	case c.Thread.Turn.State == model.TurnReplying:
		c.Thread.Note(id, c.Thread.Updated, "Rewound the conversation", nil)
	}
}

func (c *chat) isMidTurn() bool {
	return c.Thread.Turn.State == model.TurnWorking || c.Thread.Turn.State == model.TurnAsking
}

// parent returns the id of the session that started this one, or "".
func (c *chat) parent() string {
	if folder := filepath.Base(filepath.Dir(c.path)); folder != chatsFolder && folder != c.ID {
		return folder
	}
	return ""
}

// readCwd returns the session's working folder, which only its project's folder records.
func (c *chat) readCwd() string {
	chats := filepath.Dir(c.path)
	if filepath.Base(chats) != chatsFolder {
		chats = filepath.Dir(chats)
	}
	content, _ := safefile.Read(filepath.Join(filepath.Dir(chats), rootFile), 1<<20) // older releases wrote none
	if cwd := strings.Trim(string(content), "\uFEFF\r\n"); filepath.IsAbs(cwd) {
		return strings.ToValidUTF8(cwd, "\uFFFD")
	}
	return c.Cwd
}

// Flush implements jsonl.Parser.
func (c *chat) Flush(chunk *harness.Chunk) {
	chunk.Skips, c.skips = append(chunk.Skips, c.skips...), nil
	session, isNews := c.Thread.Flush()
	if !c.Thread.Begun {
		return
	}
	cwd := c.readCwd()
	if !isNews && cwd == c.Cwd {
		return
	}
	// Without its header, a session goes by the name of its file.
	c.ID = cmp.Or(c.ID, strings.TrimSuffix(filepath.Base(c.path), filepath.Ext(c.path)))
	c.Cwd = cwd
	parent := harness.Ref{Key: c.parent(), ID: c.parent()}
	session.Ref, session.Parent, session.Root, session.Cwd = harness.Ref{Key: c.ID, ID: c.ID}, parent, parent, cwd
	chunk.Sessions, chunk.Links, c.links = []harness.Session{session}, c.links, nil
}
