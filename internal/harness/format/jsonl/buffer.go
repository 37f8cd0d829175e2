package jsonl

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// MaxLine is the length in bytes of the longest line that is read.
	MaxLine = 64 << 20

	// readBytes is small enough for what is read to stay in the processor's cache.
	readBytes = 128 << 10
	// hugeLine is the length from which a process holds only one line at a time.
	hugeLine = 4 << 20
)

var (
	pool = sync.Pool{New: func() any { return new([2 * readBytes]byte) }}
	// hugeSlot is a semaphore, held by the buffer that has a huge line.
	hugeSlot = make(chan struct{}, 1)
)

// buffer holds the bytes that have been read and not yet consumed.
type buffer struct {
	data   []byte // the start of pooled or of large
	pooled *[2 * readBytes]byte
	// large is mapped apart from the heap, so that it costs only the pages that
	// are touched, and goes back to the system at once.
	large       []byte
	hasHugeSlot bool
}

func newBuffer() buffer {
	pooled := pool.Get().(*[2 * readBytes]byte)
	return buffer{data: pooled[:0], pooled: pooled}
}

// reserve returns the space for the next read. The buffer holds at most MaxLine bytes.
func (b *buffer) reserve(ctx context.Context) (room []byte, err error) {
	held := len(b.data)
	if held > hugeLine && !b.hasHugeSlot {
		select {
		case hugeSlot <- struct{}{}:
			b.hasHugeSlot = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if held+readBytes > cap(b.data) {
		b.large, err = unix.Mmap(-1, 0, MaxLine+readBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return nil, fmt.Errorf("make room for a long line: %w", err)
		}
		b.moveTo(b.large, b.data)
	}
	return b.data[held : held+readBytes], nil
}

func (b *buffer) moveTo(space, kept []byte) { b.data = space[:copy(space, kept)] }

// keep drops all but the last n bytes.
func (b *buffer) keep(n int) {
	kept := b.data[len(b.data)-n:]
	switch {
	case n == len(b.data):
	case b.large != nil && n > readBytes:
		b.moveTo(b.large, kept)
	default:
		b.moveTo(b.pooled[:], kept)
		b.unmapLarge()
	}
}

func (b *buffer) unmapLarge() {
	if b.large != nil {
		_ = unix.Munmap(b.large) // fails only for a region that is not mapped
		b.large = nil
	}
	if b.hasHugeSlot {
		b.hasHugeSlot = false
		<-hugeSlot
	}
}

func (b *buffer) release() {
	b.unmapLarge()
	pool.Put(b.pooled)
	*b = buffer{}
}
