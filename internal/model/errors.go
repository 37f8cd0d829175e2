package model

import (
	"errors"
	"fmt"
	"strings"
)

// Code sorts errors by what the caller can do about them.
type Code string

// The error codes.
const (
	CodeInvalid  Code = "invalid"   // the call or the settings are wrong
	CodeNotFound Code = "not_found" // no such run, ask or agent
	CodeRefused  Code = "refused"   // this caller may not do that
	CodeConflict Code = "conflict"  // not in the present state
	CodeInternal Code = "internal"
)

// Error is an error written for a person: its cause, and the fix.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message" doc:"The cause."`
	Fix     string `json:"fix,omitempty" doc:"What to do about it."`
	Flag    string `json:"flag,omitempty" doc:"The flag that carries out the fix on the command line, perhaps with its command."`
	Field   string `json:"field,omitempty" doc:"The key of a request or of the settings that is at fault, such as recursion.max_tokens."`
}

func (e *Error) Error() string { return e.Message }

// Sentences returns the cause and the fix as running text.
func (e *Error) Sentences() string {
	return strings.TrimSpace(strings.TrimSuffix(e.Message, ".") + ". " + e.Fix)
}

// WithFix adds what to do about the error, as a full sentence. A page or a tool may show it, so a flag belongs in WithFlag.
func (e *Error) WithFix(format string, args ...any) *Error {
	e.Fix = fmt.Sprintf(format, args...)
	return e
}

// WithFlag names the flag that carries out the fix. Only the command line shows it.
func (e *Error) WithFlag(flag string) *Error {
	e.Flag = flag
	return e
}

// At names the field that the error is about.
func (e *Error) At(field string) *Error {
	e.Field = field
	return e
}

// ErrorAt returns a copy of the Error in err's chain that names a field. Any other err, nil too, it returns as it is.
func ErrorAt(field string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return new(*e).At(field)
	}
	return err
}

// Invalid reports that the call or the settings are wrong.
func Invalid(format string, args ...any) *Error { return newError(CodeInvalid, format, args) }

// NotFound reports that the thing named does not exist.
func NotFound(format string, args ...any) *Error { return newError(CodeNotFound, format, args) }

// Refused reports that this caller may not do what it asked.
func Refused(format string, args ...any) *Error { return newError(CodeRefused, format, args) }

// Conflict reports that the request does not fit the present state.
func Conflict(format string, args ...any) *Error { return newError(CodeConflict, format, args) }

func newError(code Code, format string, args []any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// IsNotFound reports whether err says that the thing named does not exist.
func IsNotFound(err error) bool { return err != nil && AsError(err).Code == CodeNotFound }

// AsError returns the Error in err's chain, or else err as an internal one.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: CodeInternal, Message: err.Error()}
}

// ErrDiskFull is the error for a state folder that has no room.
func ErrDiskFull() *Error {
	return newError(CodeInternal, "cannot write to covey's state folder: its disk is full", nil).WithFix("Free some space there.")
}

// ErrStopping is the error for a request that comes as the daemon stops.
func ErrStopping() *Error {
	return Conflict("the daemon is stopping").WithFix("Run the command again.")
}
