package batch

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"covey/internal/model"
)

const (
	// maxPrompts, in base64, is half of the 2 MiB that Temporal allows a payload. The batch's other state has the rest.
	maxPrompts = 768 << 10
	// maxPrompt is the size of one task in JSON.
	maxPrompt = 128 << 10

	shortenPrompts = "Put the long texts in the repository and name their files, or split the tasks over several runs."
)

// Prompts are a batch's tasks, compressed.
type Prompts []byte

// Pack compresses tasks, and refuses those that would not fit in a workflow's input.
func Pack(tasks []string) (Prompts, error) {
	total := len("[]\n")
	for i, task := range tasks {
		size := sizeOf(task)
		if size > maxPrompt {
			return nil, model.Invalid("encoded, task %d has %d bytes, and one on the fleet holds %d", i+1, size, maxPrompt).
				WithFix(shortenPrompts).At(fmt.Sprintf("tasks[%d]", i))
		}
		if total += size + len(","); total > model.MaxRequestSize {
			return nil, model.ErrTooLarge()
		}
	}
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(writer).Encode(tasks), writer.Close()); err != nil {
		return nil, err
	}
	if packed.Len() > maxPrompts {
		return nil, model.Invalid("compressed, the tasks have %d bytes, and a batch on the fleet holds %d", packed.Len(), maxPrompts).
			WithFix(shortenPrompts).At("tasks")
	}
	return packed.Bytes(), nil
}

// Unpack returns the tasks.
func (p Prompts) Unpack() (tasks []string, err error) {
	reader, err := zlib.NewReader(bytes.NewReader(p))
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(io.LimitReader(reader, model.MaxRequestSize)).Decode(&tasks)
	return tasks, err
}
