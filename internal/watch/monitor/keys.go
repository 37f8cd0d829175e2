package monitor

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

const (
	// drawLimit is how long a program has to show the effect of a key.
	drawLimit = 3 * time.Second
	drawPause = 40 * time.Millisecond
	// deafTime is how long a new dialog may ignore keys, lest it take those meant for the prompt.
	deafTime = time.Second
)

// errUnheeded follows an answer that was given, to no effect that covey can see.
var errUnheeded error = model.Conflict("covey pressed the keys, but the pane still shows that dialog, or another just like it").
	WithFix("Look at the pane before you answer again.")

// keyboard types into one agent's pane, and reads the screen before every key.
type keyboard struct {
	ctx      context.Context
	server   tmux.Server
	pane     string
	observer harness.Observer
}

// press answers a dialog by its keys, if it is still on the screen.
func (m *Monitor) press(ctx context.Context, ask openAsk, answer model.Answer) error {
	const byHand = `Answer it in its own terminal; "covey open %s" goes there.`
	run := model.ShortID(ask.RunID)
	switch {
	case ask.dialog == nil:
		return model.Conflict("this can only be answered by keys, and no tmux pane shows its dialog").WithFix(byHand, run)
	case ask.agent.Ambiguous:
		return model.Conflict("pane %s cannot be tied to one session, so covey sends it no keys", ask.agent.Pane.Target).WithFix(byHand, run)
	case ask.agent.Pane.KeysDiverted:
		return model.Conflict("pane %s is in copy mode, synchronised or locked, so keys would go astray", ask.agent.Pane.Target).WithFix(byHand, run)
	}
	k := keyboard{ctx, tmux.Server{Socket: ask.agent.Pane.Socket, Env: m.Env}, ask.agent.Pane.ID, ask.agent.Observer}
	select {
	case <-time.After(deafTime - time.Since(ask.shown)):
	case <-ctx.Done():
		return ctx.Err()
	}
	dialog := k.read().Dialog
	if dialog == nil || !isSameDialog(dialog, ask.dialog) {
		return ask.Stale()
	}
	choice, words, found := choose(dialog, answer)
	if !found {
		return model.Conflict("the dialog has no choice that does just that").WithFix(`Give the number of one; "covey asks" lists them.`)
	}
	if err := k.pressKeys(dialog, choice); err != nil {
		return err
	}
	if words == "" {
		isClosed := func(now harness.Screen) bool { return now.Dialog == nil || !isSameDialog(now.Dialog, dialog) }
		if choice.Effect == model.EffectAllow && !k.await(isClosed) {
			return errUnheeded
		}
		return nil
	}
	if !k.await(func(screen harness.Screen) bool { return screen.AcceptsText }) {
		return model.Conflict("covey chose %q, but no field opened for your text, so it typed none", choice.Label).WithFix(byHand, run)
	}
	return k.submit(words)
}

// choose finds the choice that gives an answer, and the words to type after it.
func choose(dialog *model.Ask, answer model.Answer) (choice model.Choice, words string, found bool) {
	find := func(effect model.Effect, label string) (model.Choice, bool) {
		i := slices.IndexFunc(dialog.Actions, func(c model.Choice) bool { return c.Effect == effect && (label == "" || c.Label == label) })
		if i < 0 {
			return model.Choice{}, false
		}
		return dialog.Actions[i], true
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
		if choice, found = find(model.EffectPick, answer.Replies[0]); !found {
			choice, found = find(model.EffectType, "")
			words = answer.Replies[0]
		}
	}
	return choice, words, found
}

// pressKeys presses the keys of a choice. All but the last move the cursor, and after
// each the screen must show it nearer: a misread list must not get an Enter.
func (k keyboard) pressKeys(dialog *model.Ask, choice model.Choice) error {
	index := slices.Index(dialog.Actions, choice)
	for keys := strings.Fields(choice.Keys); len(keys) > 0; {
		if err := k.press(keys[0]); err != nil || len(keys) == 1 {
			return err
		}
		isNearer := func(now harness.Screen) bool {
			rest, ok := now.KeysLeft(dialog, index, len(keys))
			if ok {
				keys = rest
			}
			return ok
		}
		if !k.await(isNearer) {
			return model.Conflict("the cursor did not go to %q, so covey chose nothing", choice.Label).WithFix("Look at the pane.")
		}
	}
	return nil
}

func (k keyboard) text() string { return k.server.Capture(k.ctx, k.pane)[k.pane] }

func (k keyboard) read() harness.Screen { return k.observer.ReadScreen(k.text(), "") }

// press presses a key and lets the program act on it: one that comes hard after another can be read with it as one.
func (k keyboard) press(key string) error {
	before := k.read()
	if err := k.server.Press(k.ctx, k.pane, key); err != nil {
		return err
	}
	const effectLimit = 500 * time.Millisecond // a moved highlight changes no text
	ctx, cancel := context.WithTimeout(k.ctx, effectLimit)
	defer cancel()
	k.ctx = ctx
	k.await(func(screen harness.Screen) bool { return !reflect.DeepEqual(screen, before) })
	return nil
}

func (k keyboard) await(met func(harness.Screen) bool) bool {
	for limit := time.After(drawLimit); ; {
		select {
		case <-time.After(drawPause):
		case <-limit:
			return false
		case <-k.ctx.Done():
			return false
		}
		if met(k.read()) {
			return true
		}
	}
}

// submit types words on one line, and Enter only if that still approves nothing.
func (k keyboard) submit(words string) error {
	before := k.text()
	field := k.observer.ReadScreen(before, "").Dialog
	// With text in it, a dialog's field looks like any other option.
	isHarmless := func(now harness.Screen) bool {
		return now.AcceptsText || field != nil && now.Dialog != nil && now.Dialog.Kind == field.Kind && now.Dialog.Summary == field.Summary
	}
	if err := k.server.Paste(k.ctx, k.pane, text.Safe(text.Line(words, model.MaxPromptSize))); err != nil {
		return err
	}
	if !k.await(func(screen harness.Screen) bool { return isHarmless(screen) && k.text() != before }) {
		return model.Conflict("the screen changed while covey typed, so it did not press Enter").WithFix("Look at the pane.")
	}
	return k.press("Enter")
}
