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
func (s *teamState) post(ctx context.Context, from string, req model.MessageRequest) (model.Message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := model.Message{ID: strconv.Itoa(len(s.messages) + 1), From: from, To: req.To, Content: req.Content, Time: time.Now().UTC()}
	if err := s.checkMessageLocked(message); err != nil {
		return message, err
	}
	if err := s.store.Write(ctx, func(tx *store.Tx) { tx.PutMessage(s.teamID, message) }); err != nil {
		return message, err
	}
	s.appendLocked(message)
	return message, nil
}

// appendLocked adds a message to the mailbox. Unless it has been delivered, it waits for those that it is for.
func (s *teamState) appendLocked(message model.Message) {
	for name, waiting := range s.unread {
		if !message.Delivered && (name == message.To || message.To == "" && name != message.From) {
			s.unread[name] = append(waiting, len(s.messages))
		}
	}
	s.messages = append(s.messages, message)
}

func (s *teamState) checkMessageLocked(m model.Message) error {
	switch {
	case strings.TrimSpace(m.Content) == "":
		return model.Invalid("the message is empty").WithFix("Say something.")
	case m.To == m.From:
		return model.Invalid("the message is to its own sender").WithFix("Name another member.")
	case len(s.messages) >= model.MaxTeamMessages && slices.Contains(s.names, m.From):
		return model.Conflict("the team has reached its limit of %d messages", model.MaxTeamMessages).WithFix("Go on by the board alone.")
	case m.To != "":
		if err := s.checkMemberLocked(m.To); err != nil {
			return err
		}
	}
	return checkSize("message", m.Content)
}

func (s *teamState) hasMail(member string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unread[member]) > 0
}

// deliver offers a member's waiting messages, in order, to handOver. If that takes them, they are never offered again.
func (s *teamState) deliver(ctx context.Context, member string, handOver func([]model.Message) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var batch []model.Message
	size := 0
	for _, index := range s.unread[member] {
		size += len(s.messages[index].Content)
		if size <= deliverySize {
			batch = append(batch, s.messages[index])
		}
	}
	if len(batch) == 0 || !handOver(batch) {
		return nil
	}
	handed := s.unread[member][:len(batch)]
	s.unread[member] = s.unread[member][len(batch):]
	return s.store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) {
		for _, index := range handed {
			if !slices.ContainsFunc(s.names, func(name string) bool { return slices.Contains(s.unread[name], index) }) {
				s.messages[index].Delivered = true
				tx.PutMessage(s.teamID, s.messages[index])
			}
		}
	})
}
