package bridge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

const steerTimeout = 20 * time.Second

// Interrupt is as in harness.Steerer. It leaves covey's own workers to their pool.
func (b *Bridge) Interrupt(ctx context.Context, env model.Env, session harness.Ref) (bool, error) {
	return b.steer(ctx, env, session, func(ctx context.Context, s Session) error {
		// A parent comes first, or it would answer its subagent's end.
		err := s.Controls.Interrupt(ctx)
		for _, subagent := range workingBelow(b.sessions(ctx, env), s) {
			err = errors.Join(err, subagent.Controls.Interrupt(ctx))
		}
		return err
	})
}

// Send is as in harness.Steerer.
func (b *Bridge) Send(ctx context.Context, env model.Env, session harness.Ref, message string) (bool, error) {
	return b.steer(ctx, env, session, func(ctx context.Context, s Session) error { return s.Controls.Send(ctx, message) })
}

func (b *Bridge) steer(ctx context.Context, env model.Env, session harness.Ref, act func(context.Context, Session) error) (bool, error) {
	ctx, cancel := common.WithTimeout(ctx, steerTimeout)
	defer cancel()
	s, ok := b.Find(ctx, env, session.ID)
	if !ok {
		return false, nil
	}
	if err := act(ctx, s); err != nil {
		return false, cmp.Or(context.Cause(ctx), err)
	}
	return true, nil
}

// workingBelow returns the native subagents below a session that are busy or have one that is, each before its own.
func workingBelow(all []Session, top Session) (found []Session) {
	// Without the top, parents that go round in a circle lead nowhere.
	others := slices.DeleteFunc(slices.Clone(all), func(s Session) bool { return s.ID == top.ID || s.PID != top.PID || s.Worker })
	for _, s := range others {
		if s.ParentID != top.ID {
			continue
		}
		if below := workingBelow(others, s); s.Busy || len(below) > 0 {
			found = append(append(found, s), below...)
		}
	}
	return found
}
