package monitor

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// redrawTimeout is how long a program has to show the effect of an answer.
	redrawTimeout = 3 * time.Second
	// keyTimeout is how long to wait for the effect of one key, which may change no text but only a highlight.
	keyTimeout   = 500 * time.Millisecond
	pollInterval = 40 * time.Millisecond
	// inputDelay is how long a new dialog may ignore keys, so as not to take those meant for the prompt.
	inputDelay = time.Second
)

// errDialogStillOpen follows an answer that was given, to no effect that covey can see.
var errDialogStillOpen error = model.Conflict("covey pressed the keys, but the pane still shows that dialog, or another just like it").
	WithFix("Look at the pane before you answer again.")

// answerByKeys answers a dialog in its pane, if it is still on the screen.
func (m *Monitor) answerByKeys(ctx context.Context, t trackedAsk, answer model.Answer) error {
	const byHand = `Answer it in its own terminal; "covey open %s" goes there.`
	run := model.ShortID(t.ask.RunID)
	if t.dialog == nil {
		return model.Conflict("this can only be answered by keys, and no tmux pane shows its dialog").WithFix(byHand, run)
	}
	pane := t.process.Pane
	switch {
	case t.process.Ambiguous:
		return model.Conflict("pane %s cannot be tied to one session, so covey sends it no keys", pane.Target).WithFix(byHand, run)
	case pane.KeysDiverted:
		return model.Conflict("pane %s is in copy mode, synchronised or locked, so keys would go astray", pane.Target).WithFix(byHand, run)
	}
	if err := wakeup.Sleep(ctx, inputDelay-time.Since(t.shownAt)); err != nil {
		return err
	}

	k := keyboard{server: tmux.Server{Socket: pane.Socket, Env: m.config.Env}, pane: pane.ID, observer: t.process.Harness}
	shown := k.read(ctx)
	if shown.Dialog == nil || !isSameDialog(shown.Dialog, t.dialog) {
		return t.ask.Stale()
	}
	if shown.NextAction != 0 && answer.Allow && len(answer.Replies) == 1 {
		return k.tick(ctx, shown, answer.Replies[0])
	}
	return k.answer(ctx, shown, answer)
}

// answer makes the choice that gives an answer, and types any words that go with it.
func (k keyboard) answer(ctx context.Context, shown harness.Screen, answer model.Answer) error {
	dialog := shown.Dialog
	choice, words, found := choose(dialog, answer)
	if !found {
		return model.Conflict("the dialog has no choice that does just that").WithFix(`Give the number of one; "covey asks" lists them.`)
	}
	if err := k.selectChoice(ctx, dialog, choice); err != nil {
		return err
	}

	if choice.Effect == model.EffectDeny {
		words = cmp.Or(words, shown.RefusalText)
	}
	if words != "" {
		if !k.await(ctx, func(screen harness.Screen) bool { return screen.AcceptsText }) {
			return model.Conflict("covey chose %q, but no field opened for your text, so it typed none", choice.Label).WithFix("Look at the pane.")
		}
		return k.submit(ctx, words)
	}
	isClosed := func(screen harness.Screen) bool { return screen.Dialog == nil || !isSameDialog(screen.Dialog, dialog) }
	if choice.Effect == model.EffectAllow && !k.await(ctx, isClosed) {
		return errDialogStillOpen
	}
	return nil
}

// tick answers a question that has tick boxes, and goes on to the next page.
func (k keyboard) tick(ctx context.Context, shown harness.Screen, reply string) error {
	question := shown.Dialog.Questions[0]
	wanted, words := question.Split(reply)
	for i, option := range question.Options {
		isRight := func(now harness.Screen) bool {
			if now.NextAction == 0 || now.Dialog.Summary != shown.Dialog.Summary || i >= len(now.Dialog.Actions) {
				return false
			}
			shown = now // the keys follow the cursor
			return slices.Contains(now.Ticked, option.Label) == slices.Contains(wanted, option.Label)
		}
		if isRight(shown) {
			continue
		}
		if err := k.selectChoice(ctx, shown.Dialog, shown.Dialog.Actions[i]); err != nil {
			return err
		}
		if !k.await(ctx, isRight) {
			return model.Conflict("the box of %q did not change, so covey went no further", option.Label).WithFix("Look at the pane.")
		}
	}
	if words != "" {
		if err := k.answer(ctx, shown, model.Answer{Allow: true, Replies: []string{words}}); err != nil {
			return err
		}
		if now := k.read(ctx); now.NextAction != 0 {
			shown = now
		}
	}
	return k.selectChoice(ctx, shown.Dialog, shown.Dialog.Actions[shown.NextAction-1])
}

// choose finds the choice that gives an answer, and the words to type after it.
func choose(dialog *model.Ask, answer model.Answer) (choice model.Choice, words string, found bool) {
	find := func(effect model.Effect, label string) (model.Choice, bool) {
		for _, c := range dialog.Actions {
			if c.Effect == effect && (label == "" || c.Label == label) {
				return c, true
			}
		}
		return model.Choice{}, false
	}
	switch {
	case answer.Action > len(dialog.Actions) || len(answer.Replies) > 1:
	case answer.Action > 0:
		choice, found = dialog.Actions[answer.Action-1], true
	case !answer.Allow:
		choice, found = find(model.EffectDeny, "")
		words = answer.Message
	case len(answer.Replies) == 0:
		choice, found = find(model.EffectAllow, "")
	default:
		choice, found = find(model.EffectPick, answer.Replies[0])
		if !found {
			choice, found = find(model.EffectType, "")
			words = answer.Replies[0]
		}
	}
	return choice, words, found
}

// keyboard types into one pane, and reads the screen before every key.
type keyboard struct {
	server   tmux.Server
	pane     string
	observer harness.Observer
}

// selectChoice presses the keys of a choice. All but the last move the cursor, and after
// each the screen must show it nearer: a misread list must not get an Enter.
func (k keyboard) selectChoice(ctx context.Context, dialog *model.Ask, choice model.Choice) error {
	index := slices.Index(dialog.Actions, choice)
	for keys := strings.Fields(choice.Keys); len(keys) > 0; {
		if err := k.press(ctx, keys[0]); err != nil || len(keys) == 1 {
			return err
		}
		isNearer := func(now harness.Screen) bool {
			rest, ok := now.KeysLeft(dialog, index, len(keys))
			if ok {
				keys = rest
			}
			return ok
		}
		if !k.await(ctx, isNearer) {
			return model.Conflict("the cursor did not go to %q, so covey chose nothing", choice.Label).WithFix("Look at the pane.")
		}
	}
	return nil
}

func (k keyboard) capture(ctx context.Context) string { return k.server.Capture(ctx, k.pane)[k.pane] }

func (k keyboard) read(ctx context.Context) harness.Screen {
	return harness.ReadScreen(k.observer, k.capture(ctx), "")
}

// press presses a key and lets the program act on it: two keys in quick succession can be read as one.
func (k keyboard) press(ctx context.Context, key string) error {
	before := k.read(ctx)
	if err := k.server.Press(ctx, k.pane, key); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	k.await(ctx, func(screen harness.Screen) bool { return !reflect.DeepEqual(screen, before) })
	return nil
}

// await polls the screen until it meets a condition, and reports false if it never does.
func (k keyboard) await(ctx context.Context, met func(harness.Screen) bool) bool {
	timeout := time.After(redrawTimeout)
	for {
		select {
		case <-time.After(pollInterval):
		case <-timeout:
			return false
		case <-ctx.Done():
			return false
		}
		if met(k.read(ctx)) {
			return true
		}
	}
}

// submit types words on one line, and Enter only if that still approves nothing.
func (k keyboard) submit(ctx context.Context, words string) error {
	before := k.capture(ctx)
	shown := harness.ReadScreen(k.observer, before, "")
	field := shown.Dialog
	// With text in it, a dialog's field looks like any other option.
	isHarmless := func(now harness.Screen) bool {
		return now.AcceptsText || field != nil && now.Dialog != nil && now.Dialog.Kind == field.Kind && now.Dialog.Summary == field.Summary
	}
	if err := k.server.Paste(ctx, k.pane, text.Safe(text.Line(words, model.MaxPromptSize))); err != nil {
		return err
	}
	isTyped := func(now harness.Screen) bool { return isHarmless(now) && k.capture(ctx) != before }
	// An Enter right after a paste can pass for a part of it.
	if !k.await(ctx, isTyped) || wakeup.Sleep(ctx, keyGap) != nil || !isHarmless(k.read(ctx)) {
		return model.Conflict("the screen changed while covey typed, so it did not press Enter").WithFix("Look at the pane.")
	}
	switch {
	case shown.KeepsText:
		return nil
	case shown.Composer != "":
		return k.sendDraft(ctx)
	}
	return k.press(ctx, "Enter")
}
