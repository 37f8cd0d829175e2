package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// console is standard output or standard error. It drops styles that would not be shown.
type console struct {
	file     *os.File
	terminal bool
	styled   bool
	// width is zero where lines may have any length.
	width int
	// err is the first failure to write.
	err error
}

func newConsole(file *os.File, env model.Env) *console {
	c := &console{file: file, terminal: term.IsTerminal(int(file.Fd())) && env.Get("TERM") != "dumb"}
	if c.terminal {
		c.styled = env.Get("NO_COLOR") == ""
		c.width, _, _ = term.GetSize(int(file.Fd())) // an unknown width sets no bound
	}
	return c
}

// Write implements io.Writer.
func (c *console) Write(styled []byte) (int, error) {
	data := string(styled)
	if !c.styled {
		data = ansi.Strip(data)
	}
	_, err := io.WriteString(c.file, data)
	c.err = cmp.Or(c.err, err)
	return len(styled), err
}

// widthLess returns the width that is left after an indent. Zero sets no bound.
func (c *console) widthLess(indent int) int { return max(c.width-indent, 0) }

// print writes lines that are safe already.
func (c *console) print(lines ...string) {
	if len(lines) > 0 {
		fmt.Fprintln(c, strings.Join(lines, "\n"))
	}
}

func (c *console) printTable(columns []view.Column, rows [][]string) {
	c.print(view.Table(columns, rows, c.width)...)
}

func (c *console) printJSON(value any) error {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(c.file, escapeControls(data.String()))
	c.err = cmp.Or(c.err, err)
	return nil
}

// escapeControls escapes the characters that JSON may hold bare and a terminal would obey.
func escapeControls(data string) string {
	var escaped strings.Builder
	for {
		i := strings.IndexFunc(data, func(r rune) bool { return r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) })
		if i < 0 {
			return escaped.String() + data
		}
		r := []rune(data[i:min(i+4, len(data))])[0]
		fmt.Fprintf(&escaped, `%s\u%04x`, data[:i], r)
		data = data[i+len(string(r)):]
	}
}

// inForeground reports whether a file is a terminal that this process may take over.
func inForeground(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
