package harness

import (
	"context"

	"covey/internal/model"
)

// Installer is a harness that covey works better with after "covey setup".
type Installer interface {
	Harness

	// Edits lists what set-up changes, given the absolute path of covey. Several may be of one file.
	Edits(env model.Env, covey string) []Edit
}

// Edit puts one thing of covey's into a file, and takes it out again.
//
// Its functions are pure. They take and return a file's whole content, which
// is nil if there is no file, and return what they were given if there is
// nothing to do. An error says what is wrong with the content.
type Edit struct {
	// Name is what the edit installs, such as "hooks".
	Name string
	Path string
	// Owned says that all of the file is covey's, as is its folder.
	Owned bool
	// Obsolete says why what the edit installs is of no use here. Set-up then removes it.
	Obsolete string
	// Offer is set for an edit that is made only on the user's word, and is the question for that. Once made, it is kept up to date.
	Offer string
	// Install also updates what another release or copy of covey has left.
	Install func(content []byte) ([]byte, error)
	// Remove takes out what any release or copy has put in, and nothing else.
	Remove func(content []byte) ([]byte, error)
	// Excerpt is set for a harness's own state, which may hold credentials and
	// changes by itself. Such a file is never copied, and only its excerpt is shown.
	Excerpt func(content []byte) string

	// Approval says how the user puts in force what the harness uses only on their word.
	Approval string
	// CheckApproval is set with it. Unlike the other functions it asks the harness, and its error says why that is not in force.
	CheckApproval func(ctx context.Context) error
}
