package harness

// Find returns the harness that has a name, if it implements T.
func Find[T Harness](harnesses []Harness, name string) (T, bool) {
	for _, h := range All[T](harnesses) {
		if h.Info().Name == name {
			return h, true
		}
	}
	var none T
	return none, false
}

// All returns the harnesses that implement T, in their order.
func All[T Harness](harnesses []Harness) []T {
	var all []T
	for _, h := range harnesses {
		if match, ok := h.(T); ok {
			all = append(all, match)
		}
	}
	return all
}
