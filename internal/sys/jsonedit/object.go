package jsonedit

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// Set gives an object's key a value, as Update does, and returns it. Unlike Add, it leaves a comment on its line.
func (n Node) Set(key string, value any) Node {
	if old := n.Get(key); old.Exists() {
		old.Update(value)
		return old
	}
	added := n.Add(key, value)
	object := n.value.Value.(*hujson.Object)
	name := &object.Members[len(object.Members)-1].Name
	if comments, space := cutBlanks(object.AfterExtra); len(comments) > 0 {
		name.BeforeExtra = joinExtras(comments, name.BeforeExtra)
		object.AfterExtra = space
	} else if len(object.Members) > 1 && n.doc.newline != "" && !bytes.Contains(space, []byte("\n")) {
		name.BeforeExtra = hujson.Extra(" ") // the object is on one line
	}
	return added
}

// Delete removes an object's key, if it has it.
func (n Node) Delete(key string) {
	if _, i := n.member(key); i >= 0 {
		n.Remove(i)
	}
}

// Rename changes an object's key in place, if it has it.
func (n Node) Rename(key, to string) {
	if object, i := n.member(key); i >= 0 {
		object.Members[i].Name.Value = hujson.String(to)
		n.doc.changed = true
	}
}

// IsEmpty reports whether the value is an object with no key and no comment.
func (n Node) IsEmpty() bool {
	object, ok := as[*hujson.Object](n)
	return ok && len(object.Members) == 0 && isBlank(object.AfterExtra)
}

func (n Node) member(key string) (*hujson.Object, int) {
	object, ok := as[*hujson.Object](n)
	if !ok {
		return nil, -1
	}
	return object, slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == key })
}

func (n Node) keys() (keys []string) {
	for _, member := range n.value.Value.(*hujson.Object).Members {
		keys = append(keys, member.Name.Value.(hujson.Literal).String())
	}
	return keys
}
