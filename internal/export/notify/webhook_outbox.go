package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/sethvargo/go-retry"

	"covey/internal/config"
	"covey/internal/model"
)

const (
	maxQueuedPosts = 64
	maxRetries     = 3
	firstBackoff   = time.Second
	attemptTimeout = 10 * time.Second
	// postTimeout includes the wait in the queue, so that a webhook that comes back is not sent old news.
	postTimeout = 2 * time.Minute
)

var errQueueFull = fmt.Errorf("%d posts were waiting for the webhook already", maxQueuedPosts)

// outbox posts to a webhook in order, and never makes its caller wait. It is safe for concurrent use.
type outbox struct {
	client *http.Client
	log    *slog.Logger
	queue  chan queuedPost

	mu     sync.Mutex
	status model.WebhookStatus
}

type queuedPost struct {
	hook         config.Webhook
	notification Notification
	deadline     time.Time
}

func newOutbox(log *slog.Logger) *outbox {
	client := &http.Client{
		Transport: &http.Transport{DisableKeepAlives: true},
		// Most redirects would drop the body and then seem to succeed, and the next host would learn the URL.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &outbox{client: client, log: log, queue: make(chan queuedPost, maxQueuedPosts)}
}

func (o *outbox) add(hook config.Webhook, n Notification) {
	select {
	case o.queue <- queuedPost{hook, n, time.Now().Add(postTimeout)}:
	default:
		o.record(errQueueFull)
	}
}

// drain posts what is added, until ctx ends.
func (o *outbox) drain(ctx context.Context) {
	for {
		select {
		case p := <-o.queue:
			if err := o.sendWithRetries(ctx, p); ctx.Err() == nil {
				o.record(err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (o *outbox) sendWithRetries(ctx context.Context, p queuedPost) error {
	ctx, cancel := context.WithDeadline(ctx, p.deadline)
	defer cancel()
	err := retry.Do(ctx, retry.WithMaxRetries(maxRetries, retry.NewExponential(firstBackoff)), func(ctx context.Context) error {
		err := o.send(ctx, p.hook, p.notification)
		if status, ok := errors.AsType[statusError](err); ok && !status.mayPass() {
			return err
		}
		return retry.RetryableError(err)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the webhook was too slow for the posts that were waiting")
	}
	return err
}

// send makes one attempt. Its error holds no part of the URL, nor of the answer, which may quote that.
func (o *outbox) send(ctx context.Context, hook config.Webhook, n Notification) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	req, err := newRequest(ctx, hook, n)
	if err != nil {
		return withoutAddress(err)
	}
	resp, err := o.client.Do(req)
	if err != nil {
		return withoutAddress(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return statusError(resp.StatusCode)
	}
	return nil
}

type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the webhook answered %d %s", int(s), http.StatusText(int(s)))
}

func (s statusError) mayPass() bool {
	return s >= http.StatusInternalServerError || s == http.StatusTooManyRequests || s == http.StatusRequestTimeout
}

// withoutAddress says why a request failed in words of its own: even the host's name can be the secret.
func withoutAddress(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the webhook's host was not found")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the webhook's certificate is not trusted")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("the webhook cannot be reached: %w", errno)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the webhook did not answer in time")
	}
	return errors.New("the webhook gave no valid answer")
}

// record notes how a post has ended.
func (o *outbox) record(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err != nil {
		o.log.Warn("a post to the webhook was lost", "error", err)
		o.status.LastFailure = &model.WebhookFailure{Time: time.Now().UTC(), Cause: err.Error()}
		return
	}
	o.status.Posts++
	if last := o.status.LastFailure; last != nil {
		o.status.LastFailure = &model.WebhookFailure{Time: last.Time, Cause: last.Cause, Recovered: true} // a caller may hold the other
	}
}

func (o *outbox) currentStatus() model.WebhookStatus {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.status
}
