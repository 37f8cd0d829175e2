package webserver

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"net/http"
	"strings"

	"covey/internal/model"
)

// signInScriptPath is all that a signed-out browser may load.
const signInScriptPath = "/sign-in.js"

var (
	//go:embed notice.html
	noticeHTML string
	noticePage = template.Must(template.New("").Parse(noticeHTML))

	//go:embed sign-in.js
	signInScript string
)

// notice is a page in place of the UI.
type notice struct {
	Text string
	// SignInAt is the origin at which the page asks the browser to sign in, if it does.
	SignInAt string
}

// show writes the page. That fails only if the client has left.
func (n notice) show(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = noticePage.Execute(w, n)
}

// refuse answers a program with JSON, and a person with the page, whose text it sets.
func (n notice) refuse(w http.ResponseWriter, r *http.Request, status int, problem *model.Error) {
	if isAPI(r) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(problem)
		return
	}
	sentences := problem.Sentences()
	n.Text = strings.ToUpper(sentences[:1]) + sentences[1:]
	n.show(w, status)
}

func serveSignInScript(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	_, _ = io.WriteString(w, signInScript)
}
