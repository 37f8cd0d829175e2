// Package jsonvalue reads the members of a harness's records on demand. The same
// name holds different types from one record and release to the next, so a value
// is decoded only once its meaning is known. What it returns points into the text.
package jsonvalue

import (
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
)

const (
	// HeadBytes is enough of a text for its label or preview.
	HeadBytes = 1 << 10
	// maxCount keeps sums of counts far from overflow.
	maxCount = 1e13
)

// Value is a JSON value as written.
type Value []byte

// UnmarshalJSON keeps a value as written.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = append((*v)[:0], data...)
	return nil
}

// Object is a JSON object. A member that is missing, or of another type, reads as empty.
type Object []Member

// Member is a name in an object, and its value.
type Member struct {
	Name  []byte
	Value Value
}

// Parse reads an object, and reports whether it is well formed.
func Parse(data []byte) (Object, bool) {
	if len(data) == 0 {
		return nil, false
	}
	s, o := jsonscan.New(data), make(Object, 0, 8)
	for name := range s.Members() {
		o = append(o, Member{name, s.Raw()})
	}
	return o, s.Done()
}

// StartsWith tells a value's type by its first byte.
func (v Value) StartsWith(c byte) bool { return len(v) > 0 && v[0] == c }

// Text reads a string.
func (v Value) Text() jsonscan.Text {
	if !v.StartsWith('"') {
		return nil
	}
	return jsonscan.Text(v[1 : len(v)-1])
}

// Object reads an object.
func (v Value) Object() Object {
	o, _ := Parse(v)
	return o
}

// List reads an array.
func (v Value) List() (values []Value) {
	s := jsonscan.New(v)
	for range s.Elements() {
		values = append(values, s.Raw())
	}
	return values
}

// Get returns a member's value, or nil.
func (o Object) Get(name string) Value {
	for _, m := range o {
		if string(m.Name) == name {
			return m.Value
		}
	}
	return nil
}

// Object returns a member that is an object.
func (o Object) Object(name string) Object { return o.Get(name).Object() }

// Str returns a string that is expected to be short, such as a type, an id or a path.
func (o Object) Str(name string) string { return o.Get(name).Text().Head(HeadBytes) }

// Number returns a member that is a whole number.
func (o Object) Number(name string) int64 {
	return int64(max(-maxCount, min(jsonscan.New(o.Get(name)).Number(), maxCount)))
}

// Count is Number for what cannot be negative.
func (o Object) Count(name string) int64 { return max(0, o.Number(name)) }

// timeLayouts are the harnesses' own, and those in which other programs save a date again.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"}

// Time reads a date or a count of milliseconds. It is zero for anything else.
func (o Object) Time(name string) time.Time {
	date := strings.Replace(o.Str(name), " ", "T", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, date); err == nil {
			return harness.PlausibleTime(at)
		}
	}
	return harness.PlausibleTime(time.UnixMilli(o.Number(name)))
}

// LazyText returns the start of a text: at least limit bytes, if it has so many. It
// lets a step's preview and its whole text come from the same code. Nil is empty.
type LazyText func(limit int) string

// Plain returns a text that has been decoded already.
func Plain(s string) LazyText { return func(int) string { return s } }

// LazyText reads a string, or the text in a list of content parts, or else the JSON itself.
func (v Value) LazyText() LazyText {
	return func(limit int) string {
		switch {
		case v.StartsWith('"'):
			return v.Text().Head(limit)
		case v.StartsWith('{'):
			return strings.ToValidUTF8(string(v[:min(limit, len(v))]), "\uFFFD")
		}
		var texts []string
		for _, part := range v.List() {
			if text := part.Object().Get("text").Text(); len(text) > 0 && limit > 0 {
				texts = append(texts, text.Head(limit))
				limit -= len(text)
			}
		}
		return strings.Join(texts, "\n")
	}
}

// UpTo returns at least limit bytes of the text, if it has so many.
func (p LazyText) UpTo(limit int) string {
	if p == nil {
		return ""
	}
	return p(limit)
}

// Head returns enough of the text for a label.
func (p LazyText) Head() string { return p.UpTo(HeadBytes) }

// Whole returns all of the text.
func (p LazyText) Whole() string { return p.UpTo(1 << 30) }
