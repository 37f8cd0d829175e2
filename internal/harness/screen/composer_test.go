package screen_test

import (
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/screen"
)

func TestOnlyFaintTextIsNoDraft(t *testing.T) {
	for coloured, want := range map[string]harness.Composer{
		"❯\u00a0\x1b[7m \x1b[0m":                     harness.ComposerEmpty,
		"❯ \x1b[2m\x1b[39mTry this\x1b[0m":           harness.ComposerEmpty,
		"❯ \x1b[7mT\x1b[0;2mry this\x1b[0m":          harness.ComposerEmpty,
		"\x1b[1m❯\x1b[0m \x1b[2mAsk anything\x1b[0m": harness.ComposerEmpty,
		"❯ Try this":                    harness.ComposerDraft,
		"❯ \x1b[7mx\x1b[0m":             harness.ComposerDraft,
		"❯ \x1b[38;2;2;2;2mdark\x1b[0m": harness.ComposerDraft,
		"❯ /he\x1b[2mlp\x1b[0m":         harness.ComposerDraft,
		"❯ \n  on the second line":      harness.ComposerDraft,
		"! \x1b[2mTry a command\x1b[0m": harness.ComposerDraft,
	} {
		if got := screen.ReadComposer(screen.Split(coloured), "❯", "❯ \x1b[2man earlier prompt\x1b[0m\n"+coloured); got != want {
			t.Errorf("%q is %s, want %s", coloured, got, want)
		}
	}
}
