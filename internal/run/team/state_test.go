package team

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

func openState(t *testing.T, names ...string) *teamState {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"), price.New(nil))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	err = s.Write(t.Context(), func(tx *store.Tx) {
		tx.PutTeam(model.Team{ID: "t", Own: true, Lead: names[0]})
		for _, name := range names {
			tx.PutMember("t", name, name)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return newTeamState(s, "t", names)
}

func outcomeOf[T any](_ T, err error) string {
	if err != nil {
		return model.AsError(err).Sentences()
	}
	return "ok"
}

func TestBoardAndMailboxRules(t *testing.T) {
	state, ctx := openState(t, "lead", "alice", "bob"), t.Context()
	for i, c := range [][2]string{
		{outcomeOf(state.add(ctx, model.TaskRequest{Subject: "one"})), "ok"},
		{outcomeOf(state.add(ctx, model.TaskRequest{Subject: "two", BlockedBy: []string{"1"}})), "ok"},
		{outcomeOf(state.add(ctx, model.TaskRequest{Subject: "three", Owner: "bob", BlockedBy: []string{"2"}})), "ok"},
		{outcomeOf(state.add(ctx, model.TaskRequest{Subject: "x", BlockedBy: []string{"9"}})), `no task "9"`},
		{outcomeOf(state.assign(ctx, "1", "", []string{"3"})), "cycle"},
		{outcomeOf(state.claim(ctx, "alice", "2")), "waits for task 1"},
		{outcomeOf(state.complete(ctx, "alice", "1", "", "")), "do not hold"},
		{outcomeOf(state.claim(ctx, "alice", "")), "ok"},
		{outcomeOf(state.claim(ctx, "bob", "1")), "is alice's"},
		{outcomeOf(state.complete(ctx, "lead", "1", "", "")), "is alice's"},
		{outcomeOf(state.release(ctx, "bob", "1")), "is alice's"},
		{outcomeOf(state.post(ctx, "bob", model.MessageRequest{To: "alise", Content: "hi"})), "Choose lead, alice or bob."},
		{outcomeOf(state.post(ctx, "bob", model.MessageRequest{Content: strings.Repeat("x", model.MaxTeamText+1)})), "the limit is 8192"},
		{outcomeOf(state.leave(ctx, "alice")), "ok"},
		{outcomeOf(state.post(ctx, "bob", model.MessageRequest{To: "alice", Content: "hi"})), "has left"},
		{outcomeOf(state.claim(ctx, "bob", "1")), "ok"},
		{outcomeOf(state.complete(ctx, "bob", "1", "done", "")), "ok"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("step %d: got %q, want %q", i+1, c[0], c[1])
		}
	}
}

func TestTwentyMembersAtOnce(t *testing.T) {
	const tasks, messagesEach = 60, model.MaxTeamMessages / 20
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("m", i))
	}
	state, ctx := openState(t, names...), t.Context()
	for range tasks {
		if _, err := state.add(ctx, model.TaskRequest{Subject: "work"}); err != nil {
			t.Fatal(err)
		}
	}
	var holders sync.Map
	received := make([][]model.Message, len(names))
	collect := func(i int, takes bool) {
		err := state.deliver(ctx, names[i], func(batch []model.Message) bool {
			if takes {
				received[i] = append(received[i], batch...)
			}
			return takes
		})
		if err != nil {
			t.Error(err)
		}
	}
	var members sync.WaitGroup
	for i, me := range names {
		members.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for n := range messagesEach {
				to := names[random.IntN(len(names))]
				if to == me {
					to = ""
				}
				if _, err := state.post(ctx, me, model.MessageRequest{To: to, Content: fmt.Sprint(n)}); err != nil {
					t.Error(err)
				}
				if task, err := state.claim(ctx, me, fmt.Sprint(1+random.IntN(tasks))); err == nil {
					if other, held := holders.LoadOrStore(task.ID, me); held {
						t.Errorf("%s and %s hold task %s", me, other, task.ID)
					}
					if random.IntN(3) == 0 {
						_, err = state.complete(ctx, me, task.ID, "", "")
					} else {
						holders.Delete(task.ID)
						_, err = state.release(ctx, me, task.ID)
					}
					if err != nil {
						t.Error(err)
					}
				}
				collect(i, random.IntN(8) == 0)
			}
		})
	}
	members.Wait()

	if got := outcomeOf(state.post(ctx, "m0", model.MessageRequest{Content: "one more"})); !strings.Contains(got, "limit of 2000 messages") {
		t.Errorf("a message over the limit gives %q", got)
	}
	for i, me := range names {
		collect(i, true)
		want := slices.DeleteFunc(slices.Clone(state.messages), func(m model.Message) bool { return m.To != me && (m.To != "" || m.From == me) })
		if !slices.EqualFunc(received[i], want, func(a, b model.Message) bool { return a.ID == b.ID }) {
			t.Errorf("%s received %d messages, want %d in order", me, len(received[i]), len(want))
		}
	}
	stored, err := state.store.Team(ctx, "t")
	if err != nil || len(stored.Messages) != model.MaxTeamMessages || slices.ContainsFunc(stored.Messages, func(m model.Message) bool { return !m.Delivered }) {
		t.Errorf("the store has %d messages, and all should be delivered (%v)", len(stored.Messages), err)
	}
}
