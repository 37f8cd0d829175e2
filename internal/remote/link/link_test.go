package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/run/keeper"
	"covey/internal/version"
)

// serveArgument makes the test binary the other end of a link.
const serveArgument = "serve-link"

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	if len(os.Args) == 2 && os.Args[1] == serveArgument {
		_ = Serve(context.Background(), os.Stdin, os.Stdout, http.HandlerFunc(echoOrExit))
		return
	}
	m.Run()
}

func echoOrExit(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/exit" {
		fmt.Fprintln(os.Stderr, "had enough")
		os.Exit(3)
	}
	_, _ = io.Copy(w, r.Body)
}

// script is a child that runs a shell script, in which $0 is the test binary.
func script(t *testing.T, script string) Command {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Command{Path: "/bin/sh", Args: []string{"-c", script, self}, Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}}
}

func post(ctx context.Context, l *Link, path, body string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://covey"+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := l.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return string(answer), err
}

func TestALinkCarriesRequestsUntilItsChildExits(t *testing.T) {
	l, err := Open(t.Context(), script(t, `printf 'Welcome\ncovey-link is a word\nno newline'; exec "$0" `+serveArgument))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	large := strings.Repeat("0123456789", 1<<20)
	if got, err := post(t.Context(), l, "/", large); got != large || err != nil || l.Version != version.Version {
		t.Errorf("version %q has echoed %d of %d bytes (%v)", l.Version, len(got), len(large), err)
	}

	_, err = post(t.Context(), l, "/exit", "")
	if exit, ok := errors.AsType[*ExitError](l.Explain(err)); !ok || *exit != (ExitError{Code: 3, Stderr: "had enough"}) {
		t.Errorf("the loss is explained as %#v", l.Explain(err))
	}
}

func TestOpenSaysWhyThereIsNoLink(t *testing.T) {
	for child, want := range map[string]error{
		`echo 'no such program' >&2; exit 127`: &ExitError{Code: 127, Stderr: "no such program"},
		`printf 'Hello\nNo login\n\n'; exit 1`: &ExitError{Code: 1, Chatter: "No login"},
		`echo 'covey-link 99 9.9.9'; cat`:      &ProtocolError{99, "9.9.9"},
		`yes | tr -d '\n'`:                     errChatter,
	} {
		if _, err := Open(t.Context(), script(t, child)); fmt.Sprintf("%#v", err) != fmt.Sprintf("%#v", want) {
			t.Errorf("%s: got %#v, want %#v", child, err, want)
		}
	}
}

func TestOpenGivesUpWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, script(t, "printf Password:; sleep 600")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestServeEndsWhenTheOtherEndFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, toServer := io.Pipe()
		defer toServer.Close()
		fromServer, out := io.Pipe()
		defer out.Close()
		go func() {
			output := bufio.NewReader(fromServer)
			_, _ = awaitGreeting(output)
			const preface, emptySettings = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
			_, _ = io.WriteString(toServer, preface+emptySettings)
			_, _ = io.Copy(io.Discard, output)
		}()
		start := time.Now()
		if err := Serve(t.Context(), in, out, http.NotFoundHandler()); err != nil || time.Since(start) != pingAfter+pingTimeout {
			t.Errorf("it has ended after %s (%v)", time.Since(start), err)
		}
	})
}
