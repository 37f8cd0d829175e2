package jsonedit

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"
)

// Update is like Replace, but of a list or an object it changes only the parts that differ.
func (n Node) Update(value any) {
	n.update(Node{n.doc, &hujson.Value{Value: n.doc.encode(value, n.depth)}, n.depth})
}

func (n Node) update(wanted Node) {
	switch {
	case n.IsList() && wanted.IsList():
		n.updateList(wanted.Children())
	case n.IsObject() && wanted.IsObject():
		for _, key := range n.keys() {
			if !wanted.Get(key).Exists() {
				n.Delete(key)
			}
		}
		for _, key := range wanted.keys() {
			n.Set(key, wanted.Get(key).plain())
		}
	case !n.equals(wanted):
		n.Replace(wanted.plain())
	}
}

func (n Node) updateList(wanted []Node) {
	for i, child := range slices.Backward(n.Children()) {
		if !slices.ContainsFunc(wanted, child.equals) {
			n.Remove(i)
		}
	}
	for i, element := range wanted {
		ahead := slices.IndexFunc(n.Children()[i:], element.equals)
		if ahead > 0 {
			n.Remove(i + ahead)
		}
		if ahead != 0 {
			n.Insert(i, element.plain())
		}
	}
	for len(n.Children()) > len(wanted) {
		n.Remove(len(wanted))
	}
}

// plain returns the value without its comments.
func (n Node) plain() json.RawMessage {
	value := n.value.Clone()
	value.Minimize()
	return value.Pack()
}

func (n Node) equals(other Node) bool {
	if text := n.Text(); text != "" {
		return text == other.Text()
	}
	var a, b any
	return json.Unmarshal(n.plain(), &a) == nil && json.Unmarshal(other.plain(), &b) == nil && reflect.DeepEqual(a, b)
}
