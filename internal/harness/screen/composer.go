package screen

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/harness"
)

// ReadComposer reads the lines of a composer, which start with a mark. Only the coloured screen
// tells a placeholder or a suggestion, which is faint, from a draft. Without colours, any text is a draft.
func ReadComposer(composer Lines, mark, coloured string) harness.Composer {
	first := composer.At(0)
	if composer.Sentence() == mark {
		return harness.ComposerEmpty
	}
	for _, line := range slices.Backward(strings.Split(coloured, "\n")) {
		if !strings.Contains(line, mark) || !strings.HasPrefix(Split(line).At(0), first) {
			continue
		}
		if _, typed, _ := strings.Cut(line, mark); startsFaint(typed) && strings.HasPrefix(first, mark) {
			return harness.ComposerEmpty
		}
		break
	}
	return harness.ComposerDraft
}

// startsFaint reports whether the first character of a coloured text is faint. It passes over one that a drawn cursor inverts.
func startsFaint(coloured string) bool {
	var isFaint, isInverted, isPastCursor bool
	parser := ansi.GetParser()
	defer ansi.PutParser(parser)
	for coloured != "" {
		sequence, width, size, _ := ansi.DecodeSequence(coloured, ansi.NormalState, parser)
		coloured = coloured[size:]
		switch {
		case ansi.HasCsiPrefix(sequence) && strings.HasSuffix(sequence, "m"):
			isFaint, isInverted = applyStyle(parser.Params(), isFaint, isInverted)
		case width == 0, strings.TrimSpace(sequence) == "":
		case isInverted && !isPastCursor:
			isPastCursor = true
		default:
			return isFaint
		}
	}
	return false
}

// applyStyle follows the codes of one style sequence. tmux gives each colour a sequence of its own.
func applyStyle(codes ansi.Params, isFaint, isInverted bool) (faint, inverted bool) {
	if len(codes) == 0 {
		return false, false
	}
	for _, code := range codes {
		switch code.Param(ansi.AttrReset) {
		case ansi.AttrReset:
			isFaint, isInverted = false, false
		case ansi.AttrFaint:
			isFaint = true
		case ansi.AttrNormalIntensity:
			isFaint = false
		case ansi.AttrReverse:
			isInverted = true
		case ansi.AttrNoReverse:
			isInverted = false
		case ansi.AttrExtendedForegroundColor, ansi.AttrExtendedBackgroundColor, ansi.AttrExtendedUnderlineColor:
			return isFaint, isInverted
		}
	}
	return isFaint, isInverted
}
