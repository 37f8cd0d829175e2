package text

import (
	"net/url"
	"strings"
)

// PathSegment escapes any text as one segment of a URL's path. Dots are escaped too, or ".." would be a step up.
func PathSegment(s string) string { return strings.ReplaceAll(url.PathEscape(s), ".", "%2E") }
