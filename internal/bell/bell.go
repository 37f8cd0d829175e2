// Package bell tells a goroutine that there is something to look at.
package bell

// Bell is received from by the goroutine that it wakes. Rings that it has yet to hear count as one.
type Bell chan struct{}

// New returns a bell that has not been rung.
func New() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
