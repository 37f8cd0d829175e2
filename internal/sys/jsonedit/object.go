package jsonedit

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// Set gives an object's key a value, and returns it. Unlike Add, it leaves a comment on its line.
func (n Node) Set(key string, value any) Node {
	if old := n.Get(key); old.Exists() {
		old.Replace(value)
		return old
	}
	added := n.Add(key, value)
	object := n.value.Value.(*hujson.Object)
	name := &object.Members[len(object.Members)-1].Name
	if comments, blanks := cutBlanks(object.AfterExtra); len(comments) > 0 {
		name.BeforeExtra = joinExtras(comments, name.BeforeExtra)
		object.AfterExtra = blanks
	} else if len(object.Members) > 1 && n.doc.newline != "" && !bytes.Contains(blanks, []byte("\n")) {
		name.BeforeExtra = hujson.Extra(" ") // the object is on one line
	}
	return added
}

// Delete deletes an object's key, if it has it. Unlike DeleteFunc, it keeps the comments around it.
func (n Node) Delete(key string) {
	object, i := n.member(key)
	if i < 0 {
		return
	}
	target := &object.Members[i]
	next := &object.AfterExtra
	if i+1 < len(object.Members) {
		next = &object.Members[i+1].Name.BeforeExtra
	}
	if comments, _ := cutBlanks(slices.Concat(target.Name.BeforeExtra, target.Value.AfterExtra)); len(comments) > 0 {
		*next = joinExtras(comments, *next)
	}
	n.DeleteFunc(func(child Node) bool { return child.value == &target.Value })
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

// cutBlanks splits what is between two tokens at the end of its last comment.
func cutBlanks(extra hujson.Extra) (comments, blanks hujson.Extra) {
	end := len(bytes.TrimRight(extra, " \t\r\n"))
	return extra[:end], extra[end:]
}

// joinExtras makes sure that a line comment ends before what follows.
func joinExtras(comments, next hujson.Extra) hujson.Extra {
	if joined := slices.Concat(comments, next); joined.IsValid() {
		return joined
	}
	return slices.Concat(comments, hujson.Extra("\n"), next)
}
