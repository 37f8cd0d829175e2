package keeper

import (
	"strings"
	"sync"
)

// Tail is a writer that keeps only the end of what it is given. It is safe for concurrent use.
type Tail struct {
	size int
	mu   sync.Mutex
	end  []byte
}

// NewTail returns a Tail that keeps so many bytes.
func NewTail(size int) *Tail { return &Tail{size: size} }

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, p...)
	if extra := len(t.end) - t.size; extra > 0 {
		t.end = append(t.end[:0], t.end[extra:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.end), ""))
}
