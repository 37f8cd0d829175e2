package config

import (
	"fmt"
	"strings"
	"testing"
)

// numbered repeats a format, in which %[1]d counts from zero and %[2]d from one.
func numbered(count int, format string) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprintf(&all, format, i, i+1)
	}
	return all.String()
}

func fallbackChain(length int) string {
	return `{"agents": {` + numbered(length, `"a%[1]d": {"fallback": "a%[2]d"},`) + fmt.Sprintf(`"a%d": {}}}`, length)
}

func TestSettingsPastALimitAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"\n" + strings.Repeat("[", 1_000_000): "covey.json:2: lists and objects are nested more than 100 deep",
		fallbackChain(maxFallbacks + 1):       "covey.json:1: agents.a0.fallback starts a chain of more than 20 fallbacks",
		fallbackChain(3000):                   "covey.json:1: the file defines more than 1000 agents",
	} {
		_, err := newMachine(t, files{projectFile: content}).tryLoad()
		refuses(t, err, want)
	}
	same(t, newMachine(t, files{projectFile: fallbackChain(maxFallbacks)}).agent("a0").Fallback, "a1")
}

func TestFrontMatterPastALimitFailsItsAgent(t *testing.T) {
	const tooLarge = "the front matter is larger than 64 KiB"
	for matter, want := range map[string]string{
		"tools: " + numbered(60_000, "t%[2]d,"): tooLarge,
		"a: &a [*a]":                            tooLarge,
		"a0: &a0 x\n" + numbered(60, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"): tooLarge,
		"tools: " + strings.Repeat("[", 60_000):                              "not valid YAML",
	} {
		_, err := newMachine(t, files{"repo/.claude/agents/big.md": agentText(matter, "")}).load().Agent("big")
		refuses(t, err, "big.md:2", want)
	}
	m := newMachine(t, files{"repo/.claude/agents/big.md": agentText("all: &all "+numbered(3000, "t%[2]d,")+"t1\ntools: *all", "")})
	same(t, len(m.agent("big").Tools.Only), 3000)
}
