// Package jsonedit changes a JSON file that is a person's. What it does not
// change keeps its bytes, and what it adds is laid out like the rest.
package jsonedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"covey/internal/sys/jsonc"

	"github.com/tailscale/hujson"
)

const byteOrderMark = "\uFEFF"

// Document is a file that holds an object, perhaps with comments.
type Document struct {
	original []byte
	bom      string
	root     hujson.Value
	// newline and indent are empty in a file of one line.
	newline, indent string
	changed         bool
}

// Parse reads a file. One that is missing or blank is an empty object.
func Parse(content []byte) (*Document, error) {
	d := &Document{original: content, newline: "\n", indent: "  "}
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text")
	}
	body, hasBOM := bytes.CutPrefix(content, []byte(byteOrderMark))
	if hasBOM {
		d.bom = byteOrderMark
	}
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}\n")
	}
	var err error
	d.root, err = jsonc.Parse(bytes.Clone(body))
	if err != nil {
		return nil, errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it does not hold a JSON object")
	}
	if bytes.Contains(body, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(object.Members) > 0 {
		before := string(object.Members[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 {
			d.indent = strings.TrimSuffix(before[i+1:], strings.TrimLeft(before[i+1:], " \t"))
		} else {
			d.newline, d.indent = "", ""
		}
	}
	return d, nil
}

// CheckStrict fails if the file has comments or trailing commas.
func (d *Document) CheckStrict() error {
	data := d.root.Pack()
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("it is not plain JSON: line %d has a comment, or follows a comma too many", line)
	}
	return nil
}

// Bytes returns the file's content.
func (d *Document) Bytes() []byte {
	if !d.changed {
		return d.original
	}
	return append([]byte(d.bom), d.root.Pack()...)
}

// Root returns the file's object.
func (d *Document) Root() Node { return Node{d, &d.root, 0} }

// Node is a value in a document, or the lack of one. It is valid until its parent changes.
type Node struct {
	doc   *Document
	value *hujson.Value
	depth int
}

// Exists reports whether there is such a value.
func (n Node) Exists() bool { return n.value != nil }

func as[T hujson.ValueTrimmed](n Node) (value T, ok bool) {
	if n.Exists() {
		value, ok = n.value.Value.(T)
	}
	return value, ok
}

// IsObject reports whether the value is an object.
func (n Node) IsObject() bool { return n.Exists() && n.value.Value.Kind() == '{' }

// IsList reports whether the value is a list.
func (n Node) IsList() bool { return n.Exists() && n.value.Value.Kind() == '[' }

// Text returns the value if it is a string, and else "".
func (n Node) Text() string {
	if literal, ok := as[hujson.Literal](n); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

// Get returns an object's value for a key: the last, if it has several.
func (n Node) Get(key string) Node {
	if object, ok := as[*hujson.Object](n); ok {
		for i, member := range slices.Backward(object.Members) {
			if member.Name.Value.(hujson.Literal).String() == key {
				return n.child(&object.Members[i].Value)
			}
		}
	}
	return Node{}
}

// Children returns the values in an object or a list.
func (n Node) Children() (children []Node) {
	if object, ok := as[*hujson.Object](n); ok {
		for i := range object.Members {
			children = append(children, n.child(&object.Members[i].Value))
		}
	} else if list, ok := as[*hujson.Array](n); ok {
		for i := range list.Elements {
			children = append(children, n.child(&list.Elements[i]))
		}
	}
	return children
}

func (n Node) child(value *hujson.Value) Node { return Node{n.doc, value, n.depth + 1} }

// Replace puts another value in this one's place.
func (n Node) Replace(value any) {
	n.value.Value = n.doc.encode(value, n.depth)
	n.doc.changed = true
}

// Add adds a key at the end of an object, and returns its value.
func (n Node) Add(key string, value any) Node {
	object := n.value.Value.(*hujson.Object)
	added := hujson.ObjectMember{}
	added.Name.Value = hujson.String(key)
	added.Name.BeforeExtra, added.Value = n.newLastChild(&object.AfterExtra, value)
	if n.doc.newline != "" {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	object.Members = append(object.Members, added)
	return n.Get(key)
}

// Append adds a value at the end of a list.
func (n Node) Append(value any) {
	list := n.value.Value.(*hujson.Array)
	before, added := n.newLastChild(&list.AfterExtra, value)
	added.BeforeExtra = before
	list.Elements = append(list.Elements, added)
}

// newLastChild returns a new last child and what goes before it, given what is before the closing bracket.
func (n Node) newLastChild(closing *hujson.Extra, value any) (before hujson.Extra, added hujson.Value) {
	n.doc.changed = true
	added.Value = n.doc.encode(value, n.depth+1)
	if siblings := n.Children(); len(siblings) > 0 {
		if siblings[len(siblings)-1].value.AfterExtra != nil {
			added.AfterExtra = hujson.Extra{} // which keeps the trailing comma
		}
	} else if isBlank(*closing) {
		*closing = hujson.Extra(n.doc.newline + n.doc.margin(n.depth))
	}
	return hujson.Extra(n.doc.newline + n.doc.margin(n.depth+1)), added
}

// DeleteFunc deletes some of the values in an object or a list, and reports whether that emptied it.
func (n Node) DeleteFunc(shouldDelete func(Node) bool) (emptied bool) {
	children := n.Children()
	if len(children) == 0 {
		return false
	}
	lastAfter := children[len(children)-1].value.AfterExtra
	deleted := 0
	var closing *hujson.Extra
	for i, child := range slices.Backward(children) {
		if !shouldDelete(child) {
			continue
		}
		deleted++
		n.doc.changed = true
		switch parent := n.value.Value.(type) {
		case *hujson.Object:
			parent.Members = slices.Delete(parent.Members, i, i+1)
			closing = &parent.AfterExtra
		case *hujson.Array:
			parent.Elements = slices.Delete(parent.Elements, i, i+1)
			closing = &parent.AfterExtra
		}
	}
	if left := n.Children(); len(left) > 0 {
		// Anything after the last value would be written with a trailing comma.
		if last := left[len(left)-1].value; lastAfter == nil && last.AfterExtra != nil {
			*closing = slices.Concat(last.AfterExtra, *closing)
			last.AfterExtra = nil
		}
	} else if isBlank(*closing) {
		*closing = nil
	}
	return deleted == len(children)
}

func isBlank(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) == 0 }

func (d *Document) margin(depth int) string { return strings.Repeat(d.indent, depth) }

// encode panics for a value that JSON cannot hold, which is a bug in the caller.
func (d *Document) encode(value any, depth int) hujson.ValueTrimmed {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(d.margin(depth), d.indent)
	encodeErr := encoder.Encode(value)
	parsed, err := hujson.Parse(bytes.ReplaceAll(data.Bytes(), []byte("\n"), []byte(d.newline)))
	if err := cmp.Or(encodeErr, err); err != nil {
		panic(err)
	}
	return parsed.Value
}

// Strict returns a function that makes an edit to a file's content, which must be plain JSON.
func Strict(edit func(root Node) error) func(content []byte) ([]byte, error) {
	return Lenient(func(root Node) error {
		if err := root.doc.CheckStrict(); err != nil {
			return err
		}
		return edit(root)
	})
}

// Lenient is Strict for a file that may have comments.
func Lenient(edit func(root Node) error) func(content []byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) {
		doc, err := Parse(content)
		if err != nil {
			return nil, err
		}
		if err := edit(doc.Root()); err != nil {
			return nil, err
		}
		return doc.Bytes(), nil
	}
}
