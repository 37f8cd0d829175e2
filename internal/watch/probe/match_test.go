package probe

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/codex"
	"covey/internal/sys/proc"
)

func client(pid int) *Process {
	return &Process{
		Harness: codex.New(), Program: harness.Program{Mode: harness.ModeInteractive},
		Info: proc.Info{PID: pid}, PIDs: []int{pid}, Cwd: "/app",
	}
}

func TestAProcessThatHoldsSeveralSessionsIsAmbiguous(t *testing.T) {
	for count, wantMatch := range []bool{false, true, false, false} {
		process := client(7)
		snapshot := Snapshot{Processes: []*Process{process}}
		for range count {
			snapshot.Sessions = append(snapshot.Sessions, &harness.LiveSession{PID: 7})
		}
		snapshot.matchByPID()
		if (process.Session != nil) != wantMatch || process.Ambiguous != (count > 1) {
			t.Errorf("with %d sessions it has %v, and ambiguous is %t", count, process.Session, process.Ambiguous)
		}
	}
}

func TestASharedSessionStaysWithItsClient(t *testing.T) {
	session := &harness.LiveSession{Ref: harness.Ref{Key: "s"}, Shared: true, Cwd: "/app", Registry: codex.New()}
	match := func(scanner *Scanner, processes ...*Process) {
		scanner.matchShared(&Snapshot{Processes: processes, Sessions: []*harness.LiveSession{session}})
	}

	first, second := client(1), client(2)
	match(new(Scanner), first, second)
	if !first.Ambiguous || !second.Ambiguous || first.Session != nil || second.Session != nil {
		t.Errorf("two clients that were found at once are %+v and %+v", first, second)
	}

	scanner := new(Scanner)
	match(scanner, client(2))
	first, second = client(1), client(2)
	match(scanner, first, second)
	if first.Session != nil || second.Session != session {
		t.Errorf("the newcomer has %v, and the earlier client %v", first.Session, second.Session)
	}
}
