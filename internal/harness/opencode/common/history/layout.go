package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// Layout is how one version keeps its conversations.
type Layout struct {
	Tables
	// Open returns a session's conversation. It does no I/O.
	Open func(Stored) Conversation
}

// Tables names a layout's tables. No others are read for history.
type Tables struct {
	Sessions, Messages string
	// Parts is empty if a message holds its parts.
	Parts string
}

func (t Tables) names() []string {
	return slices.DeleteFunc([]string{t.Sessions, t.Messages, t.Parts}, func(name string) bool { return name == "" })
}

// sql puts the tables' names into a query.
func (t Tables) sql(text string) string {
	text = strings.ReplaceAll(text, "{sessions}", t.Sessions)
	text = strings.ReplaceAll(text, "{messages}", t.Messages)
	return strings.ReplaceAll(text, "{parts}", t.Parts)
}

// Conversation is a stored session, whose messages are loaded on demand.
type Conversation interface {
	// Summary returns the session as it stands, without calls and steps. It may leave out a reply
	// from before the changed messages. A session of which there is nothing to tell has no key.
	Summary(ctx context.Context, changed []string) (harness.Session, error)
	// Entries returns an entry for each of some messages, in their order.
	Entries(ctx context.Context, ids []string) ([]Entry, error)
	// Total returns the session's harness.Session.Total.
	Total(ctx context.Context) (model.Call, error)
	// Texts returns the whole text of the wanted steps, by step id.
	Texts(ctx context.Context, want func(stepID string) bool) (map[string]model.StepText, error)
}

// Entry is what one message adds to history.
type Entry struct {
	ID     string
	IsGone bool

	Calls []model.Call
	Steps []model.Step
	Links []harness.Link
	Skips []harness.Skip
	// CountedKey is for harness.Chunk's CountedKeys.
	CountedKey string

	// IsOwnCall says that the message is a model call, and no copy of one.
	// MayChange says that OpenCode may yet rewrite it.
	IsOwnCall, MayChange bool
	Created              record.Millis
	// Checksum and RowUpdated tell whether it has changed since.
	Checksum   uint32
	RowUpdated int64
	// CompactedAt is set if the message has compacted its conversation.
	CompactedAt time.Time
}

// MaxDocumentSize bounds the bytes of one row or file. A larger one is skipped unread.
const MaxDocumentSize = 64 << 20

// The problems of a document.
const (
	TooLarge = "over 64 MiB"
	Damaged  = "damaged"
)

// Document is the JSON of a message or a part.
type Document struct {
	// Data must not be changed.
	Data []byte
	// Problem is why there is no data.
	Problem string
}

// SelectData is the SQL for a Document, which gives NULL for one that is too large.
var SelectData = fmt.Sprintf(`iif(octet_length(data) > %d, NULL, CAST(ifnull(data, '') AS TEXT))`, MaxDocumentSize)

// Scan implements sql.Scanner, for SelectData.
func (d *Document) Scan(value any) error {
	text, isRead := value.(string)
	// A copy would double the garbage of a first index.
	*d = Document{Data: unsafe.Slice(unsafe.StringData(text), len(text))}
	if !isRead {
		d.Problem = TooLarge
	}
	return nil
}

// NewUnseen makes a set of some changed messages, for a Summary to strike out as it reads backward.
func NewUnseen(changed []string) map[string]bool {
	unseen := make(map[string]bool, len(changed))
	for _, id := range changed {
		unseen[id] = true
	}
	return unseen
}
