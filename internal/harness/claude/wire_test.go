package claude

import "testing"

func TestAWorkersPromptRunsNoCommandAndAttachesNothingFromOutside(t *testing.T) {
	for text, isVerbatim := range map[string]bool{
		" /clear": true, "see @/etc/hosts": true, "@~/.netrc": true, "see\n@a/../../b": true, `see @"a b/../.."`: true,
		"see @src/a.go": false, `import "@/lib" for me@/x`: false,
	} {
		if _, got := userMessage("id", "", text)["client_composed"]; got != isVerbatim {
			t.Errorf("%q is taken as it is written: %t", text, got)
		}
	}
}
