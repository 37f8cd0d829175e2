package monitor

import (
	"context"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/watch/probe"
)

// FindProgram reports whether, at the last scan, a program had a session open or was starting to, and in which pane if any.
// Unlike a run's status, it also knows of a worker's session that a person has resumed.
func (m *Monitor) FindProgram(ctx context.Context, harnessName, sessionID string) (pane model.Pane, isOpen bool, err error) {
	err = m.inLoop(ctx, func(context.Context) error {
		shown := map[*probe.Process]string{} // the id of the run whose session each process shows
		for id, s := range m.liveSessions() {
			if s.process != nil && s.ref.ID != "" {
				shown[s.process] = id
			}
		}
		for _, process := range m.snapshot.Processes {
			id, isKnown := shown[process]
			if !isKnown {
				id = store.WatchedID(process.Harness.Info().Name, process.Program.SessionID)
			}
			if id == store.WatchedID(harnessName, sessionID) {
				isOpen = true
				if process.Pane != nil {
					pane = process.Pane.Pane
				}
			}
		}
		return nil
	})
	return pane, isOpen, err
}
