package monitor

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/tmux"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

const (
	// maxStopRounds bounds the tries to stop a session. Its turn, its subagents, and the turn that their end starts take one each.
	maxStopRounds = 6
	// maxEnters bounds the tries to send what covey has typed.
	maxEnters = 3
	// keyGap keeps two keys from being read as one.
	keyGap = 150 * time.Millisecond
	// restDelay is how long a screen must stay at rest, since a subagent's end starts a turn.
	restDelay = 750 * time.Millisecond
)

// keyboardOf returns the keyboard of the pane that shows a run, or else what stands in the way.
func (m *Monitor) keyboardOf(t target) (k keyboard, obstacle string) {
	switch p := t.process; {
	case t.isSubagent:
		return k, "neither a protocol nor keys reach this subagent alone"
	case p == nil || p.Pane == nil || p.Program.Mode != harness.ModeInteractive:
		return k, "no protocol reaches it, and no tmux pane shows it"
	case p.Ambiguous:
		return k, "pane " + p.Pane.Target + " cannot be tied to one session"
	case p.Pane.KeysDiverted:
		return k, "pane " + p.Pane.Target + " is in copy mode, synchronised or locked, so keys would go astray"
	}
	pane := t.process.Pane
	return keyboard{server: tmux.Server{Socket: pane.Socket, Env: m.config.Env}, pane: pane.ID, observer: t.process.Harness}, ""
}

func (m *Monitor) infoOf(t target) harness.Info {
	if h, ok := harness.Find[harness.Harness](m.config.Harnesses, t.run.Harness); ok {
		return h.Info()
	}
	return harness.Info{}
}

func unreachable(action string, t target, obstacle, fix string) error {
	return &UnreachableError{model.Conflict("cannot %s run %s: %s", action, t.shortID(), obstacle).WithFix("%s", fix)}
}

// sendByKeys types a message into an empty composer, and presses Enter only if the screen still shows that.
func (m *Monitor) sendByKeys(ctx context.Context, t target, message string) error {
	const action, answerFirst = "give a message to", `Answer that first; "covey asks" lists it.`
	m.answerMu.Lock()
	defer m.answerMu.Unlock()
	k, obstacle := m.keyboardOf(t)
	switch {
	case t.isSubagent:
		return unreachable(action, t, obstacle, "Send it to the session above, which can pass it on.")
	case obstacle != "":
		return unreachable(action, t, obstacle, cmp.Or(m.infoOf(t).SendAdvice, `Run it in tmux, or see "covey doctor".`))
	case t.hasOpenAsk:
		return unreachable(action, t, "it waits for an answer in a dialog", answerFirst)
	}
	switch shown := k.read(ctx); {
	case shown.Dialog != nil:
		return unreachable(action, t, "its pane shows a dialog", answerFirst)
	case shown.Composer == harness.ComposerDraft:
		return unreachable(action, t, "its composer holds a draft", "Send or clear that first.")
	case shown.Composer != harness.ComposerEmpty:
		return unreachable(action, t, "its pane does not show its composer", "Look at the pane.")
	}

	if err := k.server.Paste(ctx, k.pane, asPlainPrompt(message)); err != nil {
		return err
	}
	// An Enter right after a paste can pass for a part of it.
	if !k.await(ctx, hasPromptToSend) || wakeup.Sleep(ctx, keyGap) != nil {
		return screenChanged()
	}
	return k.sendDraft(ctx)
}

func screenChanged() error {
	return model.Conflict("the screen changed while covey typed, so it did not press Enter").WithFix("Look at the pane.")
}

func hasPromptToSend(shown harness.Screen) bool {
	return shown.Composer == harness.ComposerDraft && shown.AcceptsText
}

// sendDraft presses Enter until the composer lets go of its text. A program that is busy may read the first as a part of the paste.
// One that has drawn nothing since may have yet to read it, and would give a second to whatever the first opens.
func (k keyboard) sendDraft(ctx context.Context) error {
	for range maxEnters {
		before := k.capture(ctx)
		if !hasPromptToSend(harness.ReadScreen(k.observer, before, "")) {
			return screenChanged()
		}
		if err := k.server.Press(ctx, k.pane, "Enter"); err != nil {
			return err
		}
		if k.await(ctx, func(now harness.Screen) bool { return now.Composer != harness.ComposerDraft }) {
			return nil
		}
		if k.capture(ctx) == before {
			break
		}
	}
	return model.Conflict("covey typed the message, but it is still in the composer").WithFix("Look at the pane.")
}

// mention matches the start of an @name. Claude Code would attach that file unasked, even if a worker's report named it.
var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^!-~\pL\pN])@`) })

// asPlainPrompt words a message so that a composer takes it for no command, attaches no file, and opens no list of completions.
func asPlainPrompt(message string) string {
	message = mention().ReplaceAllString(strings.TrimSpace(text.Safe(message)), `$1\@`)
	first, _ := utf8.DecodeRuneInString(message)
	isExit := slices.Contains([]string{"exit", "quit"}, strings.ToLower(message))
	if isExit || !unicode.IsLetter(first) && !unicode.IsDigit(first) {
		message = "Message: " + message
	}
	return message + " "
}

// interruptByKeys presses what the screen says will stop the work, until it shows none.
func (m *Monitor) interruptByKeys(ctx context.Context, t target) error {
	const action = "end the turn of"
	m.answerMu.Lock()
	defer m.answerMu.Unlock()
	k, obstacle := m.keyboardOf(t)
	if obstacle == "" {
		if shown := k.read(ctx); shown.Composer == "" && stopKeysOf(shown) == "" {
			obstacle = "its pane shows neither its composer nor a request of its own"
		}
	}
	if obstacle != "" {
		return unreachable(action, t, obstacle, cmp.Or(m.infoOf(t).CancelAdvice, `Run "covey setup", or stop it in its own terminal.`))
	}
	for range maxStopRounds {
		keys, err := k.awaitStopKeys(ctx)
		if keys == "" || err != nil {
			return err
		}
		for key := range strings.FieldsSeq(keys) {
			if err := cmp.Or(k.server.Press(ctx, k.pane, key), wakeup.Sleep(ctx, keyGap)); err != nil {
				return err
			}
		}
		// A second Esc, once the first has worked, would open a list of earlier prompts.
		k.await(ctx, func(now harness.Screen) bool { return stopKeysOf(now) != keys })
	}
	return nil
}

// awaitStopKeys returns the keys that stop what a screen shows, or none once it has stayed at rest.
func (k keyboard) awaitStopKeys(ctx context.Context) (keys string, err error) {
	brief, cancel := context.WithTimeout(ctx, restDelay)
	defer cancel()
	k.await(brief, func(now harness.Screen) bool {
		keys = stopKeysOf(now)
		return keys != ""
	})
	return keys, ctx.Err()
}

// stopKeysOf refuses a turn's request too. Any other dialog gets no key: on one that asks for trust, Esc ends the program.
func stopKeysOf(shown harness.Screen) string {
	switch d := shown.Dialog; {
	case d == nil:
		return shown.StopKeys
	case d.Kind == model.AskQuestion, d.Kind == model.AskPlan, d.Kind == model.AskPermission && d.Tool != "":
		return "Escape"
	}
	return ""
}
