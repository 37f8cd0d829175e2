package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"covey/internal/model"
)

// maxFruitlessStreams is how many streams in a row may end without an event, as each restart ends one.
const maxFruitlessStreams = 20

// ErrLost says that the event stream ended from the daemon's side.
var ErrLost = errors.New("lost the daemon")

// Events yields what changes after a sequence number: in one tree or, with an
// empty ref, everywhere. From zero, it starts with the present state of all of
// that, each run after its descendants. The last thing it yields is an error.
func (c *Client) Events(ctx context.Context, after int64, ref string) iter.Seq2[model.Event, error] {
	return c.events(ctx, after, ref, extras{})
}

// EventsWithHosts is like Events from zero, and also yields the hosts: at once, and after each change.
func (c *Client) EventsWithHosts(ctx context.Context, ref string) iter.Seq2[model.Event, error] {
	return c.events(ctx, 0, ref, extras{hosts: true})
}

// EventsWithQuota is like Events for all trees, and also yields the quota and the hosts: at once, and after each change.
func (c *Client) EventsWithQuota(ctx context.Context, after int64) iter.Seq2[model.Event, error] {
	return c.events(ctx, after, "", extras{quota: true, hosts: true})
}

// extras are the named events that a stream is to have.
type extras struct{ quota, hosts bool }

func (c *Client) events(ctx context.Context, after int64, ref string, wanted extras) iter.Seq2[model.Event, error] {
	return func(yield func(model.Event, error) bool) {
		// A restart ends a stream, and so does a reader's long stop, as by Ctrl-Z.
		for resumed, fruitless := false, 0; ; resumed, fruitless = true, fruitless+1 {
			err := c.stream(ctx, after, ref, wanted, func(event model.Event) bool {
				if event.Quota == nil && event.Hosts == nil { // with which every stream opens
					after, fruitless = event.Seq, 0
				}
				return yield(event, nil)
			})
			switch {
			case err == nil:
				return
			case isSilent(err):
			case errors.Is(err, ErrLost) && ctx.Err() == nil && fruitless < maxFruitlessStreams:
				continue
			case resumed:
				err = ErrLost
			}
			yield(model.Event{}, cmp.Or(ctx.Err(), err))
			return
		}
	}
}

// stream reads one response. It returns nil only if receive asked it to stop.
func (c *Client) stream(ctx context.Context, after int64, ref string, wanted extras, receive func(model.Event) bool) error {
	body, err := c.open(ctx, get("events").with("after", after).with("tree", ref).with("quota", wanted.quota).with("hosts", wanted.hosts))
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewReader(body)
	name := "" // an event that has one is no change in the store
	for {
		line, err := lines.ReadBytes('\n')
		if isSilent(err) {
			return err
		} else if err != nil {
			return ErrLost
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		switch {
		case bytes.HasPrefix(line, []byte("event:")):
			name = string(bytes.TrimSpace(line[len("event:"):]))
		case string(line) == "\n":
			name = ""
		case isData:
			event := model.Event{Seq: after}
			var into any
			switch name {
			case "":
				into = &event
			case "outage":
				into = &event.Outage
			case "quota":
				into = &event.Quota
			case "hosts":
				into = &event.Hosts
			default:
				continue
			}
			if err := json.Unmarshal(data, into); err != nil {
				return fmt.Errorf("read an event: %w", err)
			}
			after = event.Seq
			if !receive(event) {
				return nil
			}
		}
	}
}
