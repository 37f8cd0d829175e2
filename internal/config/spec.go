package config

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/model"
	"covey/internal/text"
)

// spec declares how a T is written in a settings file: its JSON Schema and its decoder.
type spec[T any] struct {
	schema schema
	// decode merges a value into what into already holds.
	decode func(v value, into *T) error
}

// key is one key of the object that describes an S.
type key[S any] struct {
	name string
	spec[S]
}

// field declares a key that sets one field of an S.
func field[S, T any](name, doc string, sp spec[T], at func(*S) *T) key[S] {
	sp.schema.Description = doc
	decode := func(v value, into *S) error { return sp.decode(v, at(into)) }
	return key[S]{name, spec[S]{sp.schema, decode}}
}

// wholeValue is the accessor for a key whose decoder needs all of S, and not one field.
func wholeValue[S any](s *S) *S { return s }

// object is a spec with fixed keys. They are applied in the order given here,
// whatever their order in the file.
func object[S any](keys ...key[S]) spec[S] {
	names := make([]string, len(keys))
	properties := make(map[string]schema, len(keys))
	for i, k := range keys {
		names[i] = k.name
		properties[k.name] = k.schema
	}
	return spec[S]{schema{Type: "object", Properties: properties, AdditionalProperties: false}, func(v value, into *S) error {
		members, err := v.members()
		if err != nil {
			return err
		}
		given := make(map[string]value, len(members))
		for _, m := range members {
			if !slices.Contains(names, m.name) {
				return m.invalid("unknown key %q", m.key).WithFix("%s", suggest(m.name, names))
			}
			given[m.name] = m.value
		}
		for _, k := range keys {
			if v, ok := given[k.name]; ok {
				if err := k.decode(v, into); err != nil {
					return err
				}
			}
		}
		return nil
	}}
}

// mapOf is an object whose keys the user chooses.
func mapOf[S any](each schema, decode func(m member, into *S) error) spec[S] {
	return spec[S]{schema{Type: "object", AdditionalProperties: each}, func(v value, into *S) error {
		members, err := v.members()
		if err != nil {
			return err
		}
		for _, m := range members {
			if err := decode(m, into); err != nil {
				return err
			}
		}
		return nil
	}}
}

// listOf is a list that is not empty. It replaces the one before.
func listOf[T any](item spec[T]) spec[[]T] {
	return spec[[]T]{schema{Type: "array", Items: &item.schema, MinItems: 1}, func(v value, into *[]T) error {
		array, ok := v.json.(*hujson.Array)
		if !ok {
			return v.mustBe("a list").WithFix(`Write it as ["first", "second"].`)
		}
		if len(array.Elements) == 0 {
			return v.invalid("%s is empty", v.key).WithFix("Add to the list, or remove the key.")
		}
		*into = make([]T, len(array.Elements))
		for i, element := range array.Elements {
			v.offset = element.StartOffset
			v.json = element.Value
			if err := item.decode(v, &(*into)[i]); err != nil {
				return err
			}
		}
		return nil
	}}
}

// orEmpty lets a list be empty. It is then not nil.
func orEmpty[T any](list spec[[]T]) spec[[]T] {
	list.schema.MinItems = 0
	return spec[[]T]{list.schema, func(v value, into *[]T) error {
		if array, ok := v.json.(*hujson.Array); ok && len(array.Elements) == 0 {
			*into = []T{}
			return nil
		}
		return list.decode(v, into)
	}}
}

// orNull lets null clear what an earlier layer has set.
func (sp spec[T]) orNull() spec[T] {
	nullable := sp.schema
	nullable.Type = []any{nullable.Type, "null"}
	if nullable.Enum != nil {
		nullable.Enum = append(slices.Clip(nullable.Enum), nil)
	}
	return spec[T]{nullable, func(v value, into *T) error {
		if !v.isNull() {
			return sp.decode(v, into)
		}
		var unset T
		*into = unset
		return nil
	}}
}

// orNullIn allows null only in an agent. At the top level, no value turns a limit off.
func (sp spec[T]) orNullIn(where scope) spec[T] {
	if where == inAgent {
		return sp.orNull()
	}
	return sp
}

// scope is where an object stands that both the top level and an agent may have.
type scope int

const (
	atTopLevel scope = iota
	inAgent
)

// afterDecode adds a step that checks or adjusts the decoded value.
func (sp spec[T]) afterDecode(step func(v value, decoded *T) error) spec[T] {
	return spec[T]{sp.schema, func(v value, into *T) error {
		if err := sp.decode(v, into); err != nil {
			return err
		}
		return step(v, into)
	}}
}

func str[T ~string]() spec[T] {
	return spec[T]{schema{Type: "string"}, func(v value, into *T) error {
		literal, ok := v.literal('"')
		if !ok {
			return v.mustBe("text").WithFix("Give text in double quotes, or remove the key.")
		}
		// No command line can carry this character to a harness.
		if strings.Contains(literal.String(), "\x00") {
			return v.invalid("%s holds a NUL character", v.key).WithFix(`Remove the \u0000.`)
		}
		*into = T(literal.String())
		return nil
	}}
}

func oneOf[T ~string](choices ...T) spec[T] {
	sp := str[T]()
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
		sp.schema.Enum = append(sp.schema.Enum, choice)
	}
	return spec[T]{sp.schema, func(v value, into *T) error {
		var word T
		if sp.decode(v, &word) != nil || !slices.Contains(choices, word) {
			return v.mustBe(text.Or(choices)).WithFix("%s", suggest(string(word), words))
		}
		*into = word
		return nil
	}}
}

func boolean() spec[bool] {
	return spec[bool]{schema{Type: "boolean"}, func(v value, into *bool) error {
		literal, ok := v.literal('t', 'f')
		if !ok {
			return v.mustBe("true or false").WithFix("Write true or false, without quotes.")
		}
		*into = literal.Bool()
		return nil
	}}
}

// number is a spec for numbers from minimum to maximum.
func number[T any](kind, wanted string, minimum, maximum float64, convert func(float64) T) spec[T] {
	plain := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	return spec[T]{schema{Type: kind, Minimum: &minimum, Maximum: &maximum}, func(v value, into *T) error {
		literal, _ := v.literal('0')
		n, err := strconv.ParseFloat(string(literal), 64)
		if err != nil || kind == "integer" && n != math.Trunc(n) {
			return v.mustBe(wanted).WithFix("Write it in digits, without quotes or units.")
		}
		if n < minimum {
			return v.mustBe("at least " + plain(minimum)).WithFix("Raise it, or remove the key.")
		}
		if n > maximum {
			return v.mustBe("at most " + plain(maximum)).WithFix("Lower it, or remove the key.")
		}
		*into = convert(n)
		return nil
	}}
}

func integer[T int | int64](minimum, maximum T) spec[T] {
	whole := number("integer", "a whole number", float64(minimum), float64(maximum), func(n float64) T { return T(n) })
	return whole.afterDecode(func(v value, n *T) error {
		if literal, _ := v.literal('0'); bytes.HasSuffix(literal, []byte(".000")) && *n > 0 && *n < 1000 { // some countries group thousands so
			v.src.warn("%s: %s is %s, which counts as %d. Write %[4]d or %[4]d000.", v.position(), v.key, literal, *n)
		}
		return nil
	})
}

func dollars(minimum float64) spec[model.USD] {
	return number("number", "a number of dollars", minimum, 1e9, model.Dollars)
}

func duration() spec[model.Duration] {
	const pattern = `^(\d*\.?\d+(ms|s|m|h))+$`
	return spec[model.Duration]{schema{Type: "string", Pattern: pattern}, func(v value, into *model.Duration) error {
		literal, ok := v.literal('"')
		if !ok || into.UnmarshalText([]byte(literal.String())) != nil || *into <= 0 {
			return v.mustBe("a time above zero").WithFix(`Give it with a unit, such as "90s", "10m" or "1h30m".`)
		}
		return nil
	}}
}
