package batch

import (
	"encoding/json"
	"slices"

	"covey/internal/model"
	"covey/internal/text"
)

// Sizes in bytes of JSON.
const (
	maxAsk    = 16 << 10
	maxAnswer = 4 << 10
	// Past roomForWholeAsks a batch takes asks in outline, and past roomForAsks none. Their own machines still show them.
	roomForWholeAsks = 128 << 10
	roomForAsks      = 320 << 10
)

// cutNote keeps a person from allowing what they have not seen.
const cutNote = "This is not the whole request. Read it on its machine."

// inbox holds a batch's open asks, within a bound on their size.
type inbox []sizedAsk

type sizedAsk struct {
	Ask
	Size int `json:"size"`
}

func sizeOf(value any) int {
	encoded, _ := json.Marshal(value) // plain data
	return len(encoded)
}

// shortened returns an ask within maxAsk.
func shortened(ask model.Ask) model.Ask {
	if sizeOf(ask) <= maxAsk {
		return ask
	}
	ask.Detail, ask.Input, ask.Ruling = cutNote+"\n\n"+text.Head(ask.Detail, maxAsk/2), nil, nil
	if sizeOf(ask) <= maxAsk {
		return ask
	}
	return outline(ask)
}

func outline(ask model.Ask) model.Ask {
	return model.Ask{
		ID: ask.ID, RunID: ask.RunID, Kind: ask.Kind, State: ask.State, CreatedAt: ask.CreatedAt,
		Tool: text.Head(ask.Tool, 100), Summary: text.Head(ask.Summary, 200), Detail: cutNote,
	}
}

func (in *inbox) size() (sum int) {
	for _, a := range *in {
		sum += a.Size
	}
	return sum
}

func (in *inbox) find(id string) *sizedAsk {
	if i := slices.IndexFunc(*in, func(a sizedAsk) bool { return a.Ask.Ask.ID == id }); i >= 0 {
		return &(*in)[i]
	}
	return nil
}

func (in *inbox) add(ask Ask) {
	if in.size()+sizeOf(ask) > roomForWholeAsks {
		ask.Ask = outline(ask.Ask)
	}
	// An answer must still fit, or none of them could ever be answered.
	if size := sizeOf(ask); in.find(ask.Ask.ID) == nil && in.size()+size+maxAnswer <= roomForAsks {
		*in = append(*in, sizedAsk{ask, size})
	}
}

func (in *inbox) drop(isOver func(Ask) bool) {
	*in = slices.DeleteFunc(*in, func(a sizedAsk) bool { return isOver(a.Ask) })
}

// answer keeps the first answer to an ask. One for which there is no room leaves the ask open.
func (in *inbox) answer(answered Ask) {
	size := sizeOf(answered.Answer)
	if a := in.find(answered.Ask.ID); a != nil && a.Answer == nil && in.size()+size <= roomForAsks {
		a.Answer, a.Size = answered.Answer, a.Size+size
	}
}

func (in *inbox) answerTo(id string) *model.Answer {
	if a := in.find(id); a != nil {
		return a.Answer
	}
	return nil
}

func (in *inbox) list() (asks []Ask) {
	for _, a := range *in {
		asks = append(asks, a.Ask)
	}
	return asks
}
