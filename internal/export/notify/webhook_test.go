package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
)

// fakeWebhook returns a status, or zero to never answer.
type fakeWebhook func(*http.Request) int

func (f fakeWebhook) RoundTrip(r *http.Request) (*http.Response, error) {
	if status := f(r); status != 0 {
		return &http.Response{StatusCode: status, Body: http.NoBody}, nil
	}
	<-r.Context().Done()
	return nil, r.Context().Err()
}

var anyWebhook = config.Webhook{URL: "https://hooks.example/secret"}

func TestEachAskIsPostedOnceWithItsLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		s, err := store.Open(t.Context(), filepath.Join(home, "db"), price.New(nil))
		check(t, err)
		defer s.Close()
		configure := func(notifications string) {
			check(t, os.MkdirAll(filepath.Join(home, "covey"), 0o700))
			check(t, os.WriteFile(filepath.Join(home, "covey", "covey.json"), []byte(`{"notifications": `+notifications+`}`), 0o600))
		}
		put := func(status model.Status) {
			run := model.Run{ID: "a", Title: "a", Role: model.RoleSession, Status: status, UpdatedAt: time.Now()}
			check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.PutRun(run) }))
			synctest.Wait()
		}
		ask := func(state model.AskState, ids ...string) {
			for _, id := range ids {
				ask := model.Ask{ID: id, RunID: "a", Kind: model.AskPermission, State: state, Summary: "rm " + id}
				check(t, s.Write(t.Context(), func(tx *store.Tx) { tx.PutAsk(ask) }))
			}
		}
		configure(`{"webhook": "https://hooks.example/a"}`)
		put("running")
		ask(model.AskOpen, "old")

		posts, shown := make(chan string, 10), make(chan string, 10)
		var origin atomic.Value
		origin.Store("")
		n := newTestNotifier(s, home)
		n.origin = func() string { return origin.Load().(string) }
		n.deliver = func(_ context.Context, _ model.Env, _ []string, n Notification) error {
			shown <- n.Title
			return nil
		}
		n.outbox.client.Transport = fakeWebhook(func(r *http.Request) int {
			if r.URL.Path == "/dead" {
				return 0
			}
			var got Notification
			if json.NewDecoder(r.Body).Decode(&got) == nil {
				posts <- got.Title + "|" + got.Changes[0].Detail + "|" + got.URL
			}
			return http.StatusOK
		})
		check(t, n.start(t.Context()))
		defer n.Close()
		expect := func(what string, from chan string, want ...string) {
			t.Helper()
			time.Sleep(2 * debounce)
			var got []string
			for len(from) > 0 {
				got = append(got, <-from)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", what, got, want)
			}
		}

		ask(model.AskOpen, "old", "1")
		put("blocked")
		expect("without the web UI", posts, "a needs you|permission: rm 1|")
		origin.Store("https://box")
		ask(model.AskOpen, "1", "2", "3", "4")
		ask(model.AskAnswered, "4")
		expect("in a tree that is blocked already", posts, "a needs you|permission: rm 2|https://box/?ask=2", "a needs you|permission: rm 3|https://box/?ask=3")
		ask(model.AskOpen, "5", "6", "7", "8", "9", "10")
		expect("a burst", posts, "6 blocked|permission: rm 5|https://box/?ask=5")
		ask(model.AskAnswered, "old", "1", "2", "3", "5", "6", "7", "8", "9", "10")
		put("running")
		put("idle")
		expect("the end of a turn", posts)

		configure(`{"blocked": false, "webhook": {"url": "https://hooks.example/a", "kinds": ["blocked", "finished"]}}`)
		put("running")
		put("idle")
		expect("a kind that is listed", posts, "a finished||https://box/runs/a")
		ask(model.AskOpen, "11")
		expect("a kind that is off", posts)
		expect("the desktop", shown, "a needs you", "a finished", "a finished")

		configure(`{"webhook": "https://hooks.example/dead"}`)
		for _, id := range []string{"12", "13"} {
			put("running")
			ask(model.AskOpen, id)
			put("blocked")
			expect("the desktop, beside a dead webhook", shown, "a needs you")
		}
	})
}

func TestAPostIsTriedAFewTimes(t *testing.T) {
	for _, c := range []struct {
		statuses []int
		failure  string
	}{
		{[]int{503, 429, 204}, ""},
		{[]int{404}, "the webhook answered 404 Not Found"},
		{[]int{500, 500, 500, 502}, "the webhook answered 502 Bad Gateway"},
		{[]int{0, 0, 0, 0}, "the webhook did not answer in time"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			o, attempts := newOutbox(slog.New(slog.DiscardHandler)), 0
			o.client.Transport = fakeWebhook(func(*http.Request) int {
				attempts++
				return c.statuses[attempts-1]
			})
			o.add(anyWebhook, hostile)
			o.drain(ctx)
			failure := ""
			if last := o.currentStatus().LastFailure; last != nil {
				failure = last.Cause
			}
			if attempts != len(c.statuses) || failure != c.failure {
				t.Errorf("%v: %d attempts end with %q, want %q", c.statuses, attempts, failure, c.failure)
			}
		})
	}
}

func TestADeadWebhookHoldsFewPostsForAShortTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		o := newOutbox(slog.New(slog.NewTextHandler(&log, nil)))
		o.client.Transport = fakeWebhook(func(*http.Request) int { return 0 })
		for range 2 * maxQueuedPosts {
			o.add(anyWebhook, hostile)
		}
		ctx, cancel := context.WithTimeout(t.Context(), postTimeout+time.Second)
		defer cancel()
		o.drain(ctx)
		if lost := strings.Count(log.String(), "was lost"); lost != 2*maxQueuedPosts || strings.Contains(log.String(), "secret") {
			t.Errorf("%d posts are logged as lost:\n%s", lost, &log)
		}
	})
}

func TestAFailureNamesNoPartOfTheURL(t *testing.T) {
	redirects := httptest.NewServer(http.RedirectHandler("/secret/moved", http.StatusFound))
	defer redirects.Close()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	untrusted.StartTLS()
	defer untrusted.Close()
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for url, want := range map[string]string{
		redirects.URL: "the webhook answered 302 Found",
		untrusted.URL: "the webhook's certificate is not trusted",
		closed.URL:    "the webhook cannot be reached: connection refused",
		strings.Replace(redirects.URL, "http", "https", 1): "the webhook gave no valid answer",
	} {
		if err := newOutbox(nil).send(t.Context(), config.Webhook{URL: url + "/secret"}, hostile); err == nil || err.Error() != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTextStaysTextInEachFormat(t *testing.T) {
	for _, name := range []string{"<!channel> *a* & b", "Größe 🙂", "=?UTF-8?Q?other?="} {
		n := compose([]Change{{Kind: "blocked", Name: name, phrase: "needs you", Detail: name, AskID: "1"}}, "https://box")
		request := func(format config.WebhookFormat) (http.Header, []byte) {
			req, err := newRequest(t.Context(), config.Webhook{URL: anyWebhook.URL, Format: format}, n)
			check(t, err)
			body, err := io.ReadAll(req.Body)
			check(t, err)
			return req.Header, body
		}

		header, body := request(config.WebhookNtfy)
		title, err := new(mime.WordDecoder).DecodeHeader(header.Get("Title"))
		isASCII := !strings.ContainsFunc(header.Get("Title"), func(r rune) bool { return r > '~' })
		if err != nil || title != name+" needs you" || !isASCII || string(body) != name || header.Get("Click") != "https://box/?ask=1" {
			t.Errorf("ntfy gets %q and %q (%v)", header, body, err)
		}

		_, body = request(config.WebhookSlack)
		var message map[string]any
		check(t, json.Unmarshal(body, &message))
		shown := strings.Replace(name, "<!channel> *a* &", "&lt;!channel&gt; *a* &amp;", 1)
		if message["text"] != shown+" needs you\n"+shown+"\nhttps://box/?ask=1" || message["mrkdwn"] != false {
			t.Errorf("Slack gets %v", message)
		}
	}
}
