package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/store/journal"
)

const (
	// writeTimeout is how long a reader may leave events unread before it is dropped. It can resume.
	writeTimeout      = 30 * time.Second
	heartbeatInterval = 15 * time.Second
	// settingsPollInterval is how often the settings files are checked for changes.
	settingsPollInterval = 500 * time.Millisecond
)

// The frames that carry no model.Event.
const (
	retryFrame     = "retry: 1000\n\n"
	heartbeatFrame = ": heartbeat\n\n"
	settingsFrame  = "event: settings\ndata: {}\n\n"
)

// streamWriter writes a response piece by piece, such as server-sent events. It is safe for concurrent use.
type streamWriter struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *streamWriter) send(events []model.Event) error {
	var frames bytes.Buffer
	for _, event := range events {
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		fmt.Fprintf(&frames, "id: %d\ndata: %s\n\n", event.Seq, data)
	}
	return s.write(frames.Bytes())
}

func (s *streamWriter) write(frames []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	control := http.NewResponseController(s.w)
	if err := control.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	if _, err := s.w.Write(frames); err != nil {
		return err
	}
	if err := control.Flush(); err != nil {
		return err
	}
	return control.SetWriteDeadline(time.Time{})
}

// repeat writes a frame at each interval at which it is due, until ctx ends or the reader has left.
func (s *streamWriter) repeat(ctx context.Context, frame string, interval time.Duration, due func() bool) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			if due() && s.write([]byte(frame)) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// reportOutages says once for each outage of the store why no events come, until ctx ends or the reader has left.
func (s *streamWriter) reportOutages(ctx context.Context, outage func() error) {
	tick := time.NewTicker(journal.RetryInterval)
	defer tick.Stop()
	isReported := false
	for {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		cause := outage()
		if cause != nil && !isReported {
			data, err := json.Marshal(newError(cause))
			if err != nil || s.write(fmt.Appendf(nil, "event: outage\ndata: %s\n\n", data)) != nil {
				return
			}
		}
		isReported = cause != nil
	}
}
