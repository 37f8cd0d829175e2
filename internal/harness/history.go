package harness

import (
	"context"
	"errors"
	"time"

	"covey/internal/model"
)

// ErrUnknownLayout starts the error of a source that holds history in a form that its reader does not know.
var ErrUnknownLayout = errors.New("unknown layout")

// Historian is a harness whose conversations covey can read from disk. It only
// ever opens them read-only, and is safe for concurrent use.
type Historian interface {
	Harness

	// HistoryFolders returns where the conversations of an environment are. They need not exist.
	HistoryFolders(env model.Env) []Folder

	// Read emits what a source holds beyond a position, in chunks of bounded
	// size, and nothing if nothing is new. An empty position is the start.
	// However a source is split over calls, its chunks add up to the same.
	// Reading something twice is harmless. A source that is gone is fs.ErrNotExist.
	// Any other error makes totals a lower bound, until a later Read succeeds.
	Read(ctx context.Context, source string, position []byte, emit func(Chunk) error) error

	// Texts returns the whole text of the wanted steps of one session, by step id.
	Texts(ctx context.Context, source, key string, want func(stepID string) bool) (map[string]model.StepText, error)
}

// Skimmer is a Historian that finds some changes only at a cost that grows with the source.
type Skimmer interface {
	// Skim is Read, less those changes, and less the search for an unknown layout. A later Read makes up for both.
	Skim(ctx context.Context, source string, position []byte, emit func(Chunk) error) error
}

// Folder is a folder that holds sources, at any depth. Its functions do no I/O.
type Folder struct {
	Path string
	// Enter reports whether a folder below Path can hold sources.
	Enter func(dir string) bool
	// SourceOf returns the path of the source that a file is part of, or "". A
	// source is read again when any of its files changes.
	SourceOf func(file string) string
}

// Chunk is a part of a source. It is stored whole, with its position, or not at all.
type Chunk struct {
	Sessions  []Session
	Links     []Link
	TeamFacts []TeamFact
	Skips     []Skip
	// Quota has the latest reading of each window.
	Quota []model.QuotaReading
	// CountedKeys are further deduplication keys of calls that have been reported. Copies that have them are dropped.
	CountedKeys []string
	// Position is where the next read goes on. Only its reader understands it. Keep it small.
	Position []byte
	// Restarted says that the source was replaced, and is being read from its start.
	Restarted bool
	// Version is the release of the harness that wrote the source, if known.
	Version string
}

// Ref names a conversation.
type Ref struct {
	// Key is unique within the harness. For a worker's session it is the session id.
	Key string
	// ID is the harness's own id, by which users can name the run.
	ID string
}

// Session is a conversation as far as it has been read, and what a chunk adds to it.
type Session struct {
	Ref
	// Parent is the conversation that started this one, and Root the top of
	// their tree, if known. A fork has neither.
	Parent, Root Ref
	// ParentStep is the id of the parent's tool step that started it, if known.
	ParentStep string

	// An empty one of these leaves what was reported before.
	Agent, Model, Title, Cwd string
	// Repository is the RepositoryName of the remote of Cwd, if the source tells. It finds the project of a folder that is gone.
	Repository string
	// Result is the latest reply.
	Result string
	// Activity is what the conversation was last doing, such as "Edit parser.go".
	Activity string
	// Context is laid over what was reported before.
	Context model.ContextFill

	// Branches are the git branches that the chunk finds the conversation on, in order.
	Branches []Branch
	// TracksBranch says that the source records each change of branch, so that the checkout need not be asked.
	TracksBranch bool

	// CreatedAt is when the conversation came to be: for a fork, where that can
	// be told, the time of forking. Of two that hold a call, the older owns it.
	CreatedAt time.Time
	// UpdatedAt is the time of the latest entry.
	UpdatedAt time.Time
	Turn      model.Turn

	Calls []model.Call
	Steps []model.Step
	// Total is the harness's own sum of the conversation's calls so far, less copies and subagents. It has an ID
	// only if it covers calls that the source does not list. Those count as one call, with its ID, model and time.
	Total model.Call
	// Bills cover the calls of the conversation and its subagents so far. A harness's guess at a price makes none.
	Bills []model.Bill
}

// Branch is a git branch, and a time at which a conversation was on it.
type Branch struct {
	Name string
	Time time.Time
}

// Link is what a parent's transcript says of a child. It beats the child's own
// account, but for an older Turn, and waits until there is one.
type Link struct {
	// Child is the child's Key.
	Child string
	// An empty one of these says nothing.
	ParentStep, Agent, Title string
	Turn                     model.Turn
}

// Skip is an entry that could not be used. One that carries nothing covey needs is none.
type Skip struct {
	// Reason is the same for all entries of a sort, such as "damaged line".
	Reason string
	// Where is a line number or a row's id.
	Where string
	// Lossy says that the entry may hold model calls, so that totals are a lower bound.
	Lossy bool
	// Damaged says that its bytes are broken, as by a crash. Any other lossy
	// entry is in a layout that covey does not know, which fails "covey doctor".
	Damaged bool
}
