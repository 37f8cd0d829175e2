package price

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// suffixes are what providers add to a model's name, outermost first. Only
// these are ever dropped: any other difference may be a different model.
var suffixes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`\[1m\]$`),                      // Claude Code's long context
		regexp.MustCompile(`-v\d(:\d)?$`),                  // Bedrock's revision
		regexp.MustCompile(`(-v\d)?@(20\d{6}|default)$`),   // Vertex's snapshot
		regexp.MustCompile(`-(20\d{6}|20\d\d-\d\d-\d\d)$`), // a dated snapshot
		regexp.MustCompile(`-latest$`),                     // the newest snapshot
	}
})

// bedrockVendor is the region and vendor before a name on Bedrock.
var bedrockVendor = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-z-]+\.)?(anthropic|openai)\.`)
})

// normalize folds the ways to write one id: "Claude-Opus-4.5" is "claude-opus-4-5".
func normalize(id string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(id)), ".", "-")
}

// namesOf returns the normalized names under which a model id may be listed, most specific first.
func namesOf(id string) []string {
	id = strings.ToLower(strings.TrimSpace(id))
	var names []string
	add := func(name string) {
		names = append(names, normalize(name))
		for _, suffix := range suffixes() {
			name = suffix.ReplaceAllString(name, "")
			names = append(names, normalize(name))
		}
	}
	add(id)
	if slash := strings.LastIndexByte(id, '/'); slash >= 0 {
		_, withoutProvider, _ := strings.Cut(id, "/")
		add(withoutProvider)
		id = id[slash+1:]
		add(id)
	}
	add(bedrockVendor().ReplaceAllString(id, ""))
	return slices.Compact(names)
}

// versionDash is a dash between two digits.
var versionDash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d)-(\d)`) })

// displayName gives a normalized name back the dots that every vendor but Anthropic has in its versions.
func displayName(name string) string {
	if strings.Contains(name, "claude") {
		return name
	}
	return versionDash().ReplaceAllString(name, "$1.$2")
}
