package codex

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// gateVariable names the gate's folder to its hook. A command line would show it to other users.
	gateVariable = "COVEY_CALL_GATE"
	heldFile     = "held"
	// gateCommand runs before each model call, which it cannot refuse. It holds the call if it can leave its mark.
	gateCommand = `/bin/sh -c 'true 2>/dev/null >"${` + gateVariable + `:?}/` + heldFile + `" && exec sleep 86400; exit 0'`
)

// callGate holds a worker's next model call once it is shut, which it is while its folder exists.
type callGate struct{ dir string }

func newCallGate() callGate { return callGate{filepath.Join(os.TempDir(), "covey-gate-"+rand.Text())} }

// gateSetting adds the hook to a server. None can be added once its thread is open.
func gateSetting() string {
	return fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%q,timeout=%d}]}]`, preModelRequest, gateCommand, callTimeout)
}

func (h listedHook) isGate() bool { return h.Command == gateCommand }

func (g callGate) shut() error {
	if err := os.MkdirAll(g.dir, 0o700); err != nil {
		return fmt.Errorf("suspend Codex: %w", err)
	}
	return nil
}

func (g callGate) holdsCall() bool {
	_, err := os.Stat(filepath.Join(g.dir, heldFile))
	return err == nil
}

func (g callGate) remove() { _ = os.RemoveAll(g.dir) } // what is left is an empty file in a temporary folder
