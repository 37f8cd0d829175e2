package team

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/store"
)

// deliverySize bounds the bytes of messages that are handed over at once.
const deliverySize = 32 << 10

// post stores a message for one member or, without To, for all but its sender.
func (d *desk) post(ctx context.Context, from string, req model.MessageRequest) (model.Message, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	message := model.Message{ID: strconv.Itoa(len(d.messages) + 1), From: from, To: req.To, Content: req.Content, Time: time.Now().UTC()}
	if err := d.checkMessage(message); err != nil {
		return message, err
	}
	if err := d.store.Write(ctx, func(tx *store.Tx) { tx.PutMessage(d.teamID, message) }); err != nil {
		return message, err
	}
	for name, waiting := range d.unread {
		if name == req.To || req.To == "" && name != from {
			d.unread[name] = append(waiting, len(d.messages))
		}
	}
	d.messages = append(d.messages, message)
	return message, nil
}

func (d *desk) checkMessage(m model.Message) error {
	switch {
	case strings.TrimSpace(m.Content) == "":
		return model.Invalid("the message is empty").WithFix("Say something.")
	case m.To == m.From:
		return model.Invalid("the message is to its own sender").WithFix("Name another member.")
	case len(d.messages) >= model.MaxTeamMessages && slices.Contains(d.names, m.From):
		return model.Conflict("the team has reached its limit of %d messages", model.MaxTeamMessages).WithFix("Go on by the board alone.")
	case m.To != "":
		if err := d.checkMember(m.To); err != nil {
			return err
		}
	}
	return checkSize("message", m.Content)
}

func (d *desk) hasMail(member string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.unread[member]) > 0
}

// deliver offers a member's waiting messages, in order, to handOver. If that takes them, they are never offered again.
func (d *desk) deliver(ctx context.Context, member string, handOver func([]model.Message) bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var batch []model.Message
	size := 0
	for _, place := range d.unread[member] {
		if size += len(d.messages[place].Content); size <= deliverySize {
			batch = append(batch, d.messages[place])
		}
	}
	if len(batch) == 0 || !handOver(batch) {
		return nil
	}
	handed := d.unread[member][:len(batch)]
	d.unread[member] = d.unread[member][len(batch):]
	return d.store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) {
		for _, place := range handed {
			if !slices.ContainsFunc(d.names, func(name string) bool { return slices.Contains(d.unread[name], place) }) {
				d.messages[place].Delivered = true
				tx.PutMessage(d.teamID, d.messages[place])
			}
		}
	})
}
