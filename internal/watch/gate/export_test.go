package gate

import "time"

// PassMidnight starts tomorrow's count.
func (g *Gate) PassMidnight() {
	g.machine.mu.Lock()
	defer g.machine.mu.Unlock()
	g.applyDay(g.machine.guard, g.machine.setAt, time.Now().AddDate(0, 0, 1))
}
