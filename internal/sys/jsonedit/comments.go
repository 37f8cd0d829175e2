package jsonedit

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

const blanks = " \t\r\n"

// Insert puts a value in a list, at an index. Unlike Append, it leaves each comment on its line.
func (n Node) Insert(i int, value any) {
	list := n.value.Value.(*hujson.Array)
	count := len(list.Elements)
	if count == 0 && isBlank(list.AfterExtra) {
		n.Append(value)
		return
	}
	added := hujson.Value{Value: n.doc.encode(value, n.depth+1)}
	hasTrailingComma := count > 0 && list.Elements[count-1].AfterExtra != nil
	if i == count && hasTrailingComma {
		added.AfterExtra = hujson.Extra{}
	}
	gap := n.gapBefore(i)
	sameLine, rest := cutLine(*gap)
	switch {
	case len(rest) > 0:
		added.BeforeExtra, *gap = joinExtras(sameLine, n.lineStart()), rest
	case i == 0:
		*gap = slices.Concat(hujson.Extra(" "), trimStart(*gap))
	case i == count && !hasTrailingComma:
		list.Elements[i-1].AfterExtra, *gap = cutBlanks(*gap)
		fallthrough
	default:
		added.BeforeExtra = hujson.Extra(" ")
	}
	list.Elements = slices.Insert(list.Elements, i, added)
	n.doc.changed = true
}

// Remove deletes the child at an index. Unlike DeleteFunc, it keeps the comments around it, and those in a list.
func (n Node) Remove(i int) {
	children := n.Children()
	child, before, next := children[i], *n.gapBefore(i), n.gapBefore(i+1)
	var inner hujson.Extra
	if child.IsList() {
		child.updateList(nil)
		inner = *child.gapBefore(0)
	}
	own, _ := cutBlanks(slices.Concat(inner, child.value.AfterExtra))
	after := joinExtras(own, *next)
	sameLine, rest := cutLine(after)
	switch earlier, _ := cutBlanks(before); {
	case len(own) > 0 || !isBlank(sameLine) || len(rest) == 0 && i+1 < len(children):
		*next = slices.Concat(before, trimStart(after)) // what follows takes the child's place
	default:
		*next = joinExtras(earlier, after)
	}
	n.DeleteFunc(func(each Node) bool { return each == child })
}

// gapBefore returns what stands before a child, or before the closing bracket if there is no such child.
func (n Node) gapBefore(i int) *hujson.Extra {
	if object, ok := as[*hujson.Object](n); ok {
		if i < len(object.Members) {
			return &object.Members[i].Name.BeforeExtra
		}
		return &object.AfterExtra
	}
	list := n.value.Value.(*hujson.Array)
	if i < len(list.Elements) {
		return &list.Elements[i].BeforeExtra
	}
	return &list.AfterExtra
}

// lineStart returns a line break and the margin of the children.
func (n Node) lineStart() hujson.Extra {
	for i := range n.Children() {
		_, space := cutBlanks(*n.gapBefore(i))
		if start := bytes.LastIndexByte(space, '\n'); start >= 0 {
			return slices.Concat(hujson.Extra(n.doc.newline), space[start+1:])
		}
	}
	return hujson.Extra(n.doc.newline + n.doc.margin(n.depth+1))
}

// cutLine splits what is between two tokens before the first line break that is in no comment.
func cutLine(extra hujson.Extra) (sameLine, rest hujson.Extra) {
	for i, char := range extra {
		if (char == '\r' || char == '\n') && slices.Concat(extra[:i], hujson.Extra("\n")).IsValid() {
			return extra[:i], extra[i:]
		}
	}
	return extra, nil
}

// cutBlanks splits what is between two tokens at the end of its last comment.
func cutBlanks(extra hujson.Extra) (comments, space hujson.Extra) {
	end := len(bytes.TrimRight(extra, blanks))
	return extra[:end], extra[end:]
}

func trimStart(extra hujson.Extra) hujson.Extra { return bytes.TrimLeft(extra, blanks) }

// joinExtras makes sure that a line comment ends before what follows.
func joinExtras(comments, next hujson.Extra) hujson.Extra {
	if joined := slices.Concat(comments, next); joined.IsValid() {
		return joined
	}
	return slices.Concat(comments, hujson.Extra("\n"), next)
}
