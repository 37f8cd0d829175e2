package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan  = regexp.MustCompile("`[^`]*`")
	link      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ +(.+)$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkInTheDocsResolves(t *testing.T) {
	manual, _ := filepath.Glob("../docs/*.md")
	if len(manual) == 0 {
		t.Fatal("there are no docs")
	}
	for _, page := range append([]string{"../README.md", "../CONTRIBUTING.md", "soak/README.md"}, manual...) {
		for _, target := range relativeLinks(t, page) {
			file, anchor, hasAnchor := strings.Cut(target, "#")
			path := page
			if file != "" {
				path = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			} else if hasAnchor && !slices.Contains(anchors(t, path), anchor) {
				t.Errorf("%s links to %s, but that page has only %v", page, target, anchors(t, path))
			}
		}
	}
	listed := relativeLinks(t, "../README.md")
	for _, page := range manual {
		if !slices.Contains(listed, strings.TrimPrefix(page, "../")) {
			t.Errorf("the README does not list %s", page)
		}
	}
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(contentOf(t, page), "")
}

func relativeLinks(t *testing.T, page string) (targets []string) {
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
		if !strings.Contains(match[1], ":") {
			targets = append(targets, match[1])
		}
	}
	return targets
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (slugs []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return slugs
}
