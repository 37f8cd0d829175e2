package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// readText reads a text file that a user names. A dash names standard input.
func (a *App) readText(path string) (string, error) {
	file, name, err := a.Stdin, "standard input", error(nil)
	if path != "-" {
		file, err = os.Open(path)
		name = path
		defer file.Close()
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, model.MaxRequestSize+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", model.Invalid("cannot read %s: %v", name, pathErr.Err).WithFix("Name a text file, or - for standard input.")
	}
	if len(data) > model.MaxRequestSize {
		return "", model.Invalid("%s is larger than %d MiB", name, model.MaxRequestSize>>20).WithFix("Split it up.")
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", model.Invalid("%s: %v", name, err).WithFix("Save it as UTF-8.")
	}
	return content, nil
}

// confirm asks a question at the terminal, and fails unless the reply is yes.
func (a *App) confirm(question string) error {
	fmt.Fprint(a.log, question+" [y/N] ")
	reply, _ := bufio.NewReader(a.Stdin).ReadString('\n') // no reply is a no
	if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(reply))) {
		return nil
	}
	a.hint("Nothing was changed.")
	return errFailed
}
