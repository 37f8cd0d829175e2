// Package early serves a harness's hook or status line before covey's libraries are initialized, which
// takes longer than either. Go initializes a package as soon as its imports
// are, and this one has next to none.
package early

import (
	"io"
	"os"
	"time"

	"covey/internal/watch/hook/relay"
)

// inputTimeout bounds the wait for a hook's input.
const inputTimeout = time.Second

// Hook is what main has yet to do of a hook. It is nil if covey was not run as one.
var Hook *relay.Call

func init() {
	if relay.IsStatusPass(os.Args[1:]) {
		_ = relay.PassStatus(os.Args[2], os.Stdin, os.Stdout, os.Getenv) // the user's command need not read it
		os.Exit(0)
	}
	if !relay.IsCall(os.Args[1:]) {
		return
	}
	stuck := time.AfterFunc(inputTimeout, func() { os.Exit(0) })
	// Read in any case: a harness reports input that it could not write.
	input, err := io.ReadAll(io.LimitReader(os.Stdin, relay.MaxInput))
	if stuck.Stop() && err == nil {
		Hook = relay.Forward(os.Args[2:], input, os.Getenv)
	}
	if Hook == nil {
		os.Exit(0)
	}
}
