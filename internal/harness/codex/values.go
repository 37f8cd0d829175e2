package codex

import (
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
)

const (
	// headBytes is enough of a text for its label or preview.
	headBytes = 1 << 10
	// maxCount keeps sums of counts far from overflow.
	maxCount = 1e13
)

// value is a JSON value as written. The same name holds different types from one
// record and release to the next, so it is decoded only once its meaning is known.
type value []byte

// UnmarshalJSON keeps a value as written.
func (v *value) UnmarshalJSON(data []byte) error {
	*v = append((*v)[:0], data...)
	return nil
}

// object is a JSON object. A member that is missing, or of another type, reads as empty.
type object []member

type member struct {
	name  []byte
	value value
}

// parse reads an object, and reports whether it is well formed.
func parse(data []byte) (object, bool) {
	if len(data) == 0 {
		return nil, false
	}
	s, o := jsonscan.New(data), make(object, 0, 8)
	for name := range s.Members() {
		o = append(o, member{name, s.Raw()})
	}
	return o, s.Done()
}

func (v value) startsWith(c byte) bool { return len(v) > 0 && v[0] == c }

func (v value) text() jsonscan.Text {
	if !v.startsWith('"') {
		return nil
	}
	return jsonscan.Text(v[1 : len(v)-1])
}

func (v value) object() object {
	o, _ := parse(v)
	return o
}

func (v value) list() (values []value) {
	s := jsonscan.New(v)
	for range s.Elements() {
		values = append(values, s.Raw())
	}
	return values
}

func (o object) get(name string) value {
	for _, m := range o {
		if string(m.name) == name {
			return m.value
		}
	}
	return nil
}

func (o object) object(name string) object { return o.get(name).object() }

// str returns a string that is expected to be short, such as a type, an id or a path.
func (o object) str(name string) string { return o.get(name).text().Head(headBytes) }

func (o object) number(name string) int64 {
	return int64(max(-maxCount, min(jsonscan.New(o.get(name)).Number(), maxCount)))
}

// timeLayouts are Codex's own, and those in which other programs save a date again.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"}

// time reads a date or a count of milliseconds. It is zero for anything else.
func (o object) time(name string) time.Time {
	date := strings.Replace(o.str(name), " ", "T", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, date); err == nil {
			return harness.PlausibleTime(at)
		}
	}
	return harness.PlausibleTime(time.UnixMilli(o.number(name)))
}

// lazyText returns the start of a text: at least limit bytes, if it has so many. It
// lets a step's preview and its whole text come from the same code. Nil is empty.
type lazyText func(limit int) string

func plain(s string) lazyText { return func(int) string { return s } }

// lazyText reads a string, or the text in a list of content parts, or else the JSON itself.
func (v value) lazyText() lazyText {
	return func(limit int) string {
		switch {
		case v.startsWith('"'):
			return v.text().Head(limit)
		case v.startsWith('{'):
			return strings.ToValidUTF8(string(v[:min(limit, len(v))]), "\uFFFD")
		}
		var texts []string
		for _, part := range v.list() {
			if text := part.object().get("text").text(); len(text) > 0 && limit > 0 {
				texts = append(texts, text.Head(limit))
				limit -= len(text)
			}
		}
		return strings.Join(texts, "\n")
	}
}

func (p lazyText) upTo(limit int) string {
	if p == nil {
		return ""
	}
	return p(limit)
}

func (p lazyText) head() string  { return p.upTo(headBytes) }
func (p lazyText) whole() string { return p.upTo(1 << 30) }
