package lines

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestALineThatIsTooLongCostsOnlyItself(t *testing.T) {
	for _, limit := range []int{10, bufferSize, 3*bufferSize + 1} {
		longest := strings.Repeat("x", limit-1) + "\n"
		huge := strings.Repeat("y", 5*bufferSize) + "\n"
		r := NewReader(strings.NewReader("a\n"+longest+"x"+longest+huge+"\nlast"), limit)
		var got []string
		for range 8 {
			line, err := r.Next()
			got = append(got, fmt.Sprint(len(line), err))
		}
		tooLong, end := fmt.Sprint(min(limit, bufferSize), ErrTooLong), fmt.Sprint(0, io.EOF)
		if want := []string{"2 <nil>", fmt.Sprint(limit, nil), tooLong, tooLong, "1 <nil>", "4 <nil>", end, end}; !slices.Equal(got, want) {
			t.Errorf("with the limit %d, got %q, want %q", limit, got, want)
		}
	}
}

func TestALineIsTooLongBeforeItEnds(t *testing.T) {
	broken := errors.New("broken")
	r := NewReader(io.MultiReader(strings.NewReader(strings.Repeat("x", 2*bufferSize)), iotest.ErrReader(broken)), 4)
	if line, err := r.Next(); string(line) != "xxxx" || !errors.Is(err, ErrTooLong) || r.err != nil {
		t.Errorf("got %q and %v, after reading up to %v", line, err, r.err)
	}
	if _, err := r.Next(); !errors.Is(err, broken) {
		t.Errorf("got %v, want the stream's error", err)
	}
}

func TestALineThatIsTooLongStaysOffTheHeap(t *testing.T) {
	const limit = 16 << 20
	r := NewReader(strings.NewReader(strings.Repeat("x", 2*limit)), limit)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := r.Next()
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLong) || taken > limit/16 {
		t.Errorf("got %v, for %d bytes of the heap", err, taken)
	}
}
