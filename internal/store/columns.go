package store

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"covey/internal/model"
)

// The types here adapt a field to a column, for both reading and writing.

var errUnreadable = errors.New("the store holds a value that cannot be read")

// timeColumn keeps a time as Unix milliseconds, and the zero time as NULL.
type timeColumn struct{ t *time.Time }

func (c timeColumn) Value() (driver.Value, error) {
	if c.t == nil || c.t.IsZero() {
		return nil, nil
	}
	return c.t.UnixMilli(), nil
}

func (c timeColumn) Scan(value any) error {
	*c.t = time.Time{}
	if ms, ok := value.(int64); ok {
		*c.t = time.UnixMilli(ms).UTC()
	}
	return nil
}

type optionalTimeColumn struct{ t **time.Time }

func (c optionalTimeColumn) Value() (driver.Value, error) { return timeColumn{*c.t}.Value() }

func (c optionalTimeColumn) Scan(value any) error {
	*c.t = nil
	if value == nil {
		return nil
	}
	*c.t = new(time.Time)
	return timeColumn{*c.t}.Scan(value)
}

// jsonColumn keeps what a pointer points to as JSON, and its zero value as NULL.
type jsonColumn struct{ pointer any }

func (c jsonColumn) Value() (driver.Value, error) {
	if reflect.ValueOf(c.pointer).Elem().IsZero() {
		return nil, nil
	}
	data, err := json.Marshal(c.pointer)
	return string(data), err
}

func (c jsonColumn) Scan(value any) error {
	reflect.ValueOf(c.pointer).Elem().SetZero()
	if text, ok := value.(string); ok {
		return json.Unmarshal([]byte(text), c.pointer)
	}
	return nil
}

// usageColumn keeps a usage as its figures in a row, as varints.
type usageColumn struct{ u *model.Usage }

func (c usageColumn) Value() (driver.Value, error) {
	var data []byte
	for _, figure := range figures(c.u) {
		data = binary.AppendVarint(data, *figure)
	}
	return data, nil
}

func (c usageColumn) Scan(value any) error {
	data, _ := value.([]byte)
	*c.u = model.Usage{}
	for i, figure := range figures(c.u) {
		const inFormat1 = 8
		if i >= inFormat1 && len(data) == 0 {
			break
		}
		n, size := binary.Varint(data)
		if size <= 0 {
			return errUnreadable
		}
		*figure = n
		data = data[size:]
	}
	return nil
}

// integerColumn is scanned without the reflection that database/sql uses for an int64.
type integerColumn int64

func (c *integerColumn) Scan(src any) error {
	n, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a column holds %T in place of an integer", src)
	}
	*c = integerColumn(n)
	return nil
}

// figures lists the fields of a usage, in the order of the spend table's columns.
func figures(u *model.Usage) [10]*int64 {
	return [...]*int64{
		&u.Input, &u.Output, &u.CacheRead, &u.CacheWrite,
		&u.Calls, (*int64)(&u.CostUSD), &u.UnpricedCalls, &u.PartialCalls,
		(*int64)(&u.EstimatedCostUSD), &u.EstimatedCalls,
	}
}

// insertInto completes a statement such as "REPLACE INTO runs" for a list of columns.
func insertInto(head, columns string) string {
	return head + " (" + columns + ") VALUES (" + placeholders(strings.Count(columns, ",")+1) + ")"
}

func placeholders(n int) string { return "?" + strings.Repeat(", ?", n-1) }
