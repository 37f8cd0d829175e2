package config

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"covey/internal/model"
	"covey/internal/text"
)

// form is how a T is written in a settings file.
type form[T any] struct {
	schema schema
	// decode lays a value over what into already holds.
	decode func(v value, into *T) error
}

// key is one key of the object that describes an S.
type key[S any] struct {
	name string
	form[S]
}

// field declares a key that sets one field of an S.
func field[S, T any](name, doc string, f form[T], at func(*S) *T) key[S] {
	f.schema.Description = doc
	return key[S]{name, form[S]{f.schema, func(v value, into *S) error { return f.decode(v, at(into)) }}}
}

// itself is the field of a key that needs the whole S.
func itself[S any](s *S) *S { return s }

// object is a form with fixed keys. They are applied in the order given here,
// whatever their order in the file.
func object[S any](keys ...key[S]) form[S] {
	names := make([]string, len(keys))
	properties := make(map[string]schema, len(keys))
	for i, k := range keys {
		names[i], properties[k.name] = k.name, k.schema
	}
	return form[S]{schema{Type: "object", Properties: properties, Others: false}, func(v value, into *S) error {
		members, err := v.members()
		if err != nil {
			return err
		}
		given := make(map[string]value, len(members))
		for _, m := range members {
			if !slices.Contains(names, m.name) {
				return m.invalid("unknown key %q", m.key).WithFix("%s", choose(m.name, names))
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

// named is an object whose keys the user chooses.
func named[S any](each schema, decode func(m member, into *S) error) form[S] {
	return form[S]{schema{Type: "object", Others: each}, func(v value, into *S) error {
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
func listOf[T any](item form[T]) form[[]T] {
	return form[[]T]{schema{Type: "array", Items: &item.schema, MinItems: 1}, func(v value, into *[]T) error {
		array, ok := v.json.(*hujson.Array)
		if !ok {
			return v.isNot("a list").WithFix(`Write it as ["first", "second"].`)
		}
		if len(array.Elements) == 0 {
			return v.invalid("%s is empty", v.key).WithFix("Add to the list, or remove the key.")
		}
		*into = make([]T, len(array.Elements))
		for i, element := range array.Elements {
			v.offset, v.json = element.StartOffset, element.Value
			if err := item.decode(v, &(*into)[i]); err != nil {
				return err
			}
		}
		return nil
	}}
}

// orEmpty lets a list be empty. It is then not nil.
func orEmpty[T any](list form[[]T]) form[[]T] {
	list.schema.MinItems = 0
	return form[[]T]{list.schema, func(v value, into *[]T) error {
		if array, ok := v.json.(*hujson.Array); ok && len(array.Elements) == 0 {
			*into = []T{}
			return nil
		}
		return list.decode(v, into)
	}}
}

// then adds a step that follows decoding.
func (f form[T]) then(step func(v value, decoded *T) error) form[T] {
	return form[T]{f.schema, func(v value, into *T) error {
		if err := f.decode(v, into); err != nil {
			return err
		}
		return step(v, into)
	}}
}

func str[T ~string]() form[T] {
	return form[T]{schema{Type: "string"}, func(v value, into *T) error {
		literal, ok := v.literal('"')
		if !ok {
			return v.isNot("text").WithFix("Give text in double quotes, or remove the key.")
		}
		// No command line can carry this character to a harness.
		if strings.Contains(literal.String(), "\x00") {
			return v.invalid("%s holds a NUL character", v.key).WithFix(`Remove the \u0000.`)
		}
		*into = T(literal.String())
		return nil
	}}
}

func oneOf[T ~string](choices ...T) form[T] {
	f := str[T]()
	for _, choice := range choices {
		f.schema.Enum = append(f.schema.Enum, string(choice))
	}
	return form[T]{f.schema, func(v value, into *T) error {
		var word T
		if f.decode(v, &word) != nil || !slices.Contains(choices, word) {
			return v.isNot(text.Or(choices)).WithFix("%s", choose(string(word), f.schema.Enum))
		}
		*into = word
		return nil
	}}
}

func boolean() form[bool] {
	return form[bool]{schema{Type: "boolean"}, func(v value, into *bool) error {
		literal, ok := v.literal('t', 'f')
		if !ok {
			return v.isNot("true or false").WithFix("Write true or false, without quotes.")
		}
		*into = literal.Bool()
		return nil
	}}
}

// number is a form for numbers from least to most.
func number[T any](kind, wanted string, least, most float64, convert func(float64) T) form[T] {
	plain := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	return form[T]{schema{Type: kind, Minimum: &least, Maximum: &most}, func(v value, into *T) error {
		literal, _ := v.literal('0')
		n, err := strconv.ParseFloat(string(literal), 64)
		if err != nil || kind == "integer" && n != math.Trunc(n) {
			return v.isNot(wanted).WithFix("Write it in digits, without quotes or units.")
		}
		if n < least {
			return v.isNot("at least " + plain(least)).WithFix("Raise it, or remove the key.")
		}
		if n > most {
			return v.isNot("at most " + plain(most)).WithFix("Lower it, or remove the key.")
		}
		*into = convert(n)
		return nil
	}}
}

func whole[T int | int64](least, most T) form[T] {
	return number("integer", "a whole number", float64(least), float64(most), func(n float64) T { return T(n) })
}

func dollars(least float64) form[model.USD] {
	return number("number", "a number of dollars", least, 1e9, model.Dollars)
}

func duration() form[model.Duration] {
	const pattern = `^(\d*\.?\d+(ms|s|m|h))+$`
	return form[model.Duration]{schema{Type: "string", Pattern: pattern}, func(v value, into *model.Duration) error {
		literal, ok := v.literal('"')
		if !ok || into.UnmarshalText([]byte(literal.String())) != nil || *into <= 0 {
			return v.isNot("a time above zero").WithFix(`Give it with a unit, such as "90s", "10m" or "1h30m".`)
		}
		return nil
	}}
}
