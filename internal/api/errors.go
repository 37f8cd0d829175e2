package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

// An error may quote its request, which may be huge.
const (
	maxCauses        = 10
	maxCauseLength   = 200
	maxMessageLength = 16 << 10
)

var statusOfCode = map[model.Code]int{
	model.CodeInvalid:  http.StatusBadRequest,
	model.CodeNotFound: http.StatusNotFound,
	model.CodeRefused:  http.StatusForbidden,
	model.CodeConflict: http.StatusConflict,
}

// problem is a model.Error as the body of a response.
type problem struct {
	errorFields
	status int
}

// errorFields has the fields of a model.Error, under a name that does not clash with the method Error.
type errorFields model.Error

func (p *problem) Error() string  { return p.Message }
func (p *problem) GetStatus() int { return p.status }

func newError(err error) *problem {
	e := *model.AsError(store.Explain(err))
	if len(e.Message) > maxMessageLength {
		e.Message = text.Line(e.Message, maxMessageLength)
	}
	return &problem{errorFields(e), cmp.Or(statusOfCode[e.Code], http.StatusInternalServerError)}
}

// newRequestError turns huma's validation errors into ours. It leaves out the values that
// they are about, which may be a caller's whole environment.
func newRequestError(status int, message string, details ...error) huma.StatusError {
	causes := []string{message}
	for _, err := range details[:min(len(details), maxCauses)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			causes = append(causes, text.Line(detail.Location, maxCauseLength)+": "+text.Line(detail.Message, maxCauseLength))
		}
	}
	if len(details) > maxCauses {
		causes = append(causes, fmt.Sprintf("and %d more", len(details)-maxCauses))
	}
	e := model.Invalid("%s", strings.Join(causes, "; ")).WithFix("%s/openapi.json describes the API.", prefix)
	switch {
	case status == http.StatusRequestEntityTooLarge:
		e = model.ErrTooLarge()
	case status >= http.StatusInternalServerError:
		e = &model.Error{Code: model.CodeInternal, Message: message}
	}
	return &problem{errorFields(*e), status}
}

func writeError(w http.ResponseWriter, err error) {
	p := newError(err)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(p.status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the client has left
}

func noSuchRoute(w http.ResponseWriter, r *http.Request) {
	writeError(w, model.NotFound("the daemon has no route %s %s", r.Method, r.URL.Path).
		WithFix(`If it is older than this covey, run "covey daemon stop" once its workers have ended.`))
}
