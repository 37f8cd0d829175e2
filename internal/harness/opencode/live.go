package opencode

import (
	"covey/internal/harness"
)

var (
	_ harness.Observer  = (*Harness)(nil)
	_ harness.Registry  = (*Harness)(nil)
	_ harness.Responder = (*Harness)(nil)
	_ harness.Host      = (*Harness)(nil)
)
