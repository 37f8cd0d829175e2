package tui

import tea "charm.land/bubbletea/v2"

// sheet is a screen of text that scrolls, in place of the list.
type sheet struct {
	content sheetContent
	// key, if it has one, opens it and closes it again.
	key string
	top int
}

// sheetContent is what a sheet shows.
type sheetContent interface {
	lines(width int) []string
	// keyHints and handleKey are for its own keys.
	keyHints() []string
	handleKey(d *dashboard, key string) tea.Cmd
}

// withoutKeys is embedded in content that has no keys of its own.
type withoutKeys struct{}

func (withoutKeys) keyHints() []string { return nil }

func (withoutKeys) handleKey(*dashboard, string) tea.Cmd { return nil }

// sheetMargins are the columns that a sheet leaves free.
const sheetMargins = 2

func (d *dashboard) handleSheetKey(key string) tea.Cmd {
	switch key {
	case "": // a paste
		return nil
	case "esc", "h", "left", "backspace", d.sheet.key:
		d.sheet = nil
		return nil
	}
	return d.sheet.content.handleKey(d, key)
}

func (s *sheet) scroll(by, width, height int) {
	s.top = max(min(s.top+by, len(s.content.lines(width-sheetMargins))-height), 0)
}

func (s *sheet) lines(width, height int) []string {
	all := s.content.lines(width - sheetMargins)
	top := min(s.top, max(len(all)-height, 0))
	var lines []string
	for _, line := range all[top:min(top+height, len(all))] {
		lines = append(lines, " "+line)
	}
	return lines
}
