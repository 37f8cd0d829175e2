package view

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

// KeyName returns the name of a pressed key, or "" for a paste.
func KeyName(msg tea.Msg) string {
	if press, ok := msg.(tea.KeyPressMsg); ok {
		return press.String()
	}
	return ""
}

// settleTime is longer than a keyboard waits before it repeats a key, and about as long as it takes to notice a change.
const settleTime = 700 * time.Millisecond

// KeyGuard tells a key that is meant from one that is held, pressed twice, or aimed at what has just been replaced.
// A terminal does not say which keys are repeats, so it goes by time.
type KeyGuard struct {
	lastKey            string
	pressedAt, readyAt time.Time
}

// Hold notes that what keys act on has changed by itself.
func (g *KeyGuard) Hold(now time.Time) { g.readyAt = now.Add(settleTime) }

// Release notes that the user has chosen what keys act on.
func (g *KeyGuard) Release() { g.readyAt = time.Time{} }

// IsHolding reports whether a change is too recent for any key to be meant for it.
func (g *KeyGuard) IsHolding(now time.Time) bool { return now.Before(g.readyAt) }

// Press takes note of every key, and reports whether this one may act.
func (g *KeyGuard) Press(key string, now time.Time) bool {
	isRepeat := key == g.lastKey && now.Sub(g.pressedAt) < settleTime
	g.lastKey, g.pressedAt = key, now
	return !isRepeat && !g.IsHolding(now)
}
