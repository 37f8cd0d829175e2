package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

// readText reads a text file that a user names. A dash names standard input.
func (a *App) readText(path string) (string, error) {
	name := path
	if path == "-" {
		name = "standard input"
	}
	data, err := a.readUpTo(path, model.MaxRequestSize+1)
	if err != nil {
		return "", model.Invalid("cannot read %s: %v", name, safefile.Cause(err)).WithFix("Name a text file, or - for standard input.")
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

func (a *App) readUpTo(path string, limit int64) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(io.LimitReader(a.Stdin, limit))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// confirm asks a question at the terminal, and fails unless the reply is yes.
func (a *App) confirm(question string) error {
	if a.askYesOrNo(question) {
		return nil
	}
	a.hint("Nothing was changed.")
	return errFailed
}

func (a *App) askYesOrNo(question string) bool {
	fmt.Fprint(a.errOut, question+" [y/N] ")
	reply, _ := bufio.NewReader(a.Stdin).ReadString('\n') // no reply is a no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(reply)))
}
