package batch

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"io"

	"covey/internal/model"
)

// maxPrompts keeps a batch's state, in base64, below Temporal's 2 MB for a payload.
const maxPrompts = 1 << 20

// Prompts are a batch's tasks, compressed.
type Prompts []byte

// Pack compresses tasks, and refuses those that would not fit in a workflow's input.
func Pack(tasks []string) (Prompts, error) {
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	if err := errors.Join(json.NewEncoder(writer).Encode(tasks), writer.Close()); err != nil {
		return nil, err
	}
	if packed.Len() > maxPrompts {
		return nil, model.Invalid("compressed, the tasks have %d bytes, and a batch on the fleet holds %d", packed.Len(), maxPrompts).
			WithFix("Split them over several runs, or put the long texts in the repository and name their files.").At("tasks")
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
