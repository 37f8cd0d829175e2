package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"covey/internal/harness"
)

// tally reports each record as a link, named by its line, its place among the records and its size.
type tally struct {
	Count int
	links []harness.Link
}

func (t *tally) Add(line []byte, number int) error {
	if !json.Valid(line) {
		return ErrDamaged
	}
	t.Count++
	t.links = append(t.links, harness.Link{Child: fmt.Sprintf("%d:#%d/%d", number, t.Count, len(line))})
	return nil
}

func (t *tally) Flush(chunk *harness.Chunk) { chunk.Links, t.links = t.links, nil }

type follower struct {
	t        *testing.T
	path     string
	position []byte
	chunks   int
}

func follow(t *testing.T, content string) *follower {
	f := &follower{t: t, path: filepath.Join(t.TempDir(), "lines")}
	f.write(os.O_TRUNC, content)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *follower) write(mode int, content string) {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	must(f.t, err)
	defer file.Close()
	_, err = file.WriteString(content)
	must(f.t, err)
}

// readNew returns the records that are new, and then the skips.
func (f *follower) readNew() (records, skips []string) {
	must(f.t, Read(f.t.Context(), f.path, f.position, func() Parser { return &tally{} }, func(chunk harness.Chunk) error {
		if chunk.Restarted {
			records = append(records, "restart")
		}
		for _, link := range chunk.Links {
			records = append(records, link.Child)
		}
		for _, skip := range chunk.Skips {
			skips = append(skips, skip.Where+":"+skip.Reason)
		}
		f.position = chunk.Position
		f.chunks++
		return nil
	}))
	return records, skips
}

func (f *follower) expect(want ...string) {
	f.t.Helper()
	if diff := cmp.Diff(want, slices.Concat(f.readNew())); diff != "" {
		f.t.Errorf("what is new (-want +got):\n%s", diff)
	}
}

func record(size int) string { return `{"a":"` + strings.Repeat("x", size-8) + `"}` }

func compress(t *testing.T, content string) string {
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	return string(encoder.EncodeAll([]byte(content), nil))
}

func TestFormsReadAlike(t *testing.T) {
	const clean = "{\"a\":\"é\"}\n\n{}\n"
	for name, content := range map[string]string{
		"clean":       clean,
		"no last end": strings.TrimSpace(clean),
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"mark":        "\uFEFF" + clean,
		"padding":     strings.ReplaceAll(clean, "\n", " \n\x00\x00\x00\x00"),
		"commas":      strings.ReplaceAll(clean, "}", "},"),
		"not UTF-8":   strings.ReplaceAll(clean, "é", "\xe9\xff"),
		"compressed":  compress(t, clean),
	} {
		t.Run(name, func(t *testing.T) {
			whole := follow(t, content)
			whole.expect("1:#1/10", "3:#2/2")
			whole.expect()
			if whole.chunks != 1 {
				t.Errorf("%d chunks, want no second one while nothing is new", whole.chunks)
			}
			growing, got := follow(t, ""), []string(nil)
			for i := range len(content) {
				growing.write(os.O_APPEND, content[i:i+1])
				records, _ := growing.readNew()
				got = append(got, records...)
			}
			if want := []string{"1:#1/10", "3:#2/2"}; !slices.Equal(got, want) {
				t.Errorf("byte by byte: got %q, want %q", got, want)
			}
		})
	}
}

func TestDamageCostsOnlyItself(t *testing.T) {
	follow(t, strings.Join([]string{
		`{"cut":"ab{"a":"\"}"}`,
		`{}{"a":1}`,
		`{"cut":{"a":1}`,
		`not JSON`,
		`{"cut` + "\x00\x00" + `{}`,
		`{"half":`,
	}, "\n")).expect(
		"1:#1/11", "2:#2/2", "2:#3/7", "5:#4/2",
		"1:damaged line", "3:damaged line", "4:damaged line", "5:damaged line",
	)
	follow(t, compress(t, "{}\n")+compress(t, record(99))[:12]).expect("1:#1/2", "2:damaged compressed data")
}

func TestChangedFileRestarts(t *testing.T) {
	content := record(5000) + "\n"
	edit := func(at int) string { return content[:at] + "y" + content[at+1:] }
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"emptied":              {"", []string{"restart"}},
		"cut":                  {"{}\n", []string{"restart", "1:#1/2"}},
		"edited in the middle": {edit(2500), []string{"restart", "1:#1/5000"}},
		"new head, and longer": {edit(10) + "{}\n", []string{"restart", "1:#1/5000", "2:#2/2"}},
		"new tail, and longer": {edit(4990) + "{}\n", []string{"restart", "1:#1/5000", "2:#2/2"}},
		"only longer":          {content + "{}\n", []string{"2:#2/2"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t, content)
			f.expect("1:#1/5000")
			f.write(os.O_TRUNC, c.content)
			must(t, os.Chtimes(f.path, time.Time{}, time.Now().Add(time.Hour)))
			f.expect(c.want...)
			f.expect()
		})
	}
}

func TestLongLines(t *testing.T) {
	f := follow(t, record(hugeLine+1)+"\n{}\n"+record(MaxLine + 2)[:MaxLine+1])
	f.expect(fmt.Sprintf("1:#1/%d", hugeLine+1), "2:#2/2", "3:line over 64 MiB")
	f.write(os.O_APPEND, "}\n{}\n")
	f.expect("4:#3/2")
	if f.chunks < 3 || len(hugeSlot) > 0 {
		t.Errorf("%d chunks and %d large buffers held, want 3 or more and none", f.chunks, len(hugeSlot))
	}
}

func TestOnlyFilesAreRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := Lines(t.Context(), path, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	must(t, syscall.Mkfifo(path, 0o600))
	if err := Lines(t.Context(), path, nil); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a named pipe gave %v", err)
	}
}

// FuzzSplit checks that a read in the middle of writing changes no record that is found.
func FuzzSplit(f *testing.F) {
	f.Add([]byte("{}\r\n{\"a\":[1]}\r{}"), uint(3))
	f.Add([]byte("\x00\x00{}{\"a\":\"\\\\\"}x\n{\"b{}\n"), uint(4))
	f.Fuzz(func(t *testing.T, content []byte, cut uint) {
		content = append(bytes.Clone(content), '\n')
		cut %= uint(len(content))
		want, _ := follow(t, string(content)).readNew()
		split := follow(t, string(content[:cut]))
		first, _ := split.readNew()
		split.write(os.O_APPEND, string(content[cut:]))
		rest, _ := split.readNew()
		if got := slices.Concat(first, rest); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
