package price

import (
	"sync"

	"covey/internal/model"
)

// Date is the day on which the built-in prices were last checked.
const Date = "2026-12-29"

// builtIn holds the vendors' list prices at standard speed, by normalized name.
var builtIn = sync.OnceValue(func() map[string]tariff {
	table := map[string]tariff{}
	list := func(t tariff, ids ...string) {
		for _, id := range ids {
			table[normalize(id)] = t
		}
	}

	// Input, output, cache read, cache write, cache write for an hour.
	list(flat(8, 40, 0.2, 10, 16), "claude-fable-5-2", "claude-mythos-5-2")
	list(flat(10, 50, 0.25, 12.5, 20), "claude-fable-5-1", "claude-mythos-5-1")
	list(flat(10, 50, 1, 12.5, 20), "claude-fable-5", "claude-mythos-5")
	list(flat(4, 20, 0.2, 5, 8), "claude-opus-5-6", "claude-opus-5-5")
	list(flat(5, 25, 0.5, 6.25, 10),
		"claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5")
	list(flat(15, 75, 1.5, 18.75, 30), "claude-opus-4-1", "claude-opus-4-0", "claude-opus-4", "claude-3-opus")
	list(flat(2, 10, 0.1, 2.5, 4), "claude-sonnet-5-6", "claude-sonnet-5-5")
	list(flat(2, 10, 0.2, 2.5, 4), "claude-sonnet-5")
	list(flat(3, 15, 0.3, 3.75, 6),
		"claude-sonnet-4-6", "claude-sonnet-4-5", "claude-sonnet-4-0", "claude-sonnet-4",
		"claude-3-7-sonnet", "claude-3-5-sonnet", "claude-3-sonnet")
	list(flat(0.1, 0.5, 0.01, 0.125, 0.2).above(100_000, flat(0.5, 2.5, 0.05, 0.625, 1)), "claude-haiku-5-5")
	list(flat(1, 5, 0.1, 1.25, 2), "claude-haiku-4-5")
	list(flat(0.8, 4, 0.08, 1, 1.6), "claude-3-5-haiku")
	list(flat(0.25, 1.25, 0.03, 0.3, 0.5), "claude-3-haiku")

	// Input, output, cache read, cache write. Where a model has no price for
	// the cache, its tokens cost what input does.
	const long = 272_000
	list(gpt(2, 10, 0.1, 2.5).above(long, gpt(4, 15, 0.2, 5)), "gpt-6.1-sol")
	list(gpt(1, 5, 0.05, 1.25).above(long, gpt(2, 7.5, 0.1, 2.5)), "gpt-6.1-terra")
	list(gpt(10, 50, 1, 12.5).above(long, gpt(20, 75, 2, 25)), "gpt-6-astra")
	list(gpt(2, 10, 0.2, 2.5).above(long, gpt(4, 15, 0.4, 5)), "gpt-6-sol")
	list(gpt(0.1, 0.5, 0.01, 0.125).above(long, gpt(0.2, 0.75, 0.02, 0.25)), "gpt-6-luna")
	list(gpt(4, 20, 0.4, 5).above(long, gpt(8, 30, 0.8, 10)), "gpt-5.6-sol", "gpt-5.6")
	list(gpt(2, 12, 0.2, 2.5).above(long, gpt(4, 18, 0.4, 5)), "gpt-5.6-terra")
	list(gpt(0.2, 1.2, 0.02, 0.25).above(long, gpt(0.4, 1.8, 0.04, 0.5)), "gpt-5.6-luna")
	list(gpt(5, 30, 0.5, 5).above(long, gpt(10, 45, 1, 10)), "gpt-5.5")
	list(gpt(30, 180, 30, 30).above(long, gpt(60, 270, 60, 60)), "gpt-5.5-pro", "gpt-5.4-pro")
	list(gpt(2.5, 15, 0.25, 2.5).above(long, gpt(5, 22.5, 0.5, 5)), "gpt-5.4")
	list(gpt(0.75, 4.5, 0.075, 0.75), "gpt-5.4-mini")
	list(gpt(0.2, 1.25, 0.02, 0.2), "gpt-5.4-nano")
	list(gpt(1.75, 14, 0.175, 1.75), "gpt-5.3-codex", "gpt-5.3-codex-spark", "gpt-5.2-codex", "gpt-5.2")
	list(gpt(21, 168, 21, 21), "gpt-5.2-pro")
	list(gpt(1.25, 10, 0.125, 1.25), "gpt-5.1-codex-max", "gpt-5.1-codex", "gpt-5.1", "gpt-5-codex", "gpt-5")
	list(gpt(0.25, 2, 0.025, 0.25), "gpt-5.1-codex-mini", "gpt-5-mini")
	list(gpt(0.05, 0.4, 0.005, 0.05), "gpt-5-nano")
	list(gpt(15, 120, 15, 15), "gpt-5-pro")
	list(gpt(1.5, 6, 0.375, 1.5), "codex-mini")
	list(gpt(2, 8, 0.5, 2), "gpt-4.1", "o3")
	list(gpt(0.4, 1.6, 0.1, 0.4), "gpt-4.1-mini")
	list(gpt(0.1, 0.4, 0.025, 0.1), "gpt-4.1-nano")
	list(gpt(2.5, 10, 1.25, 2.5), "gpt-4o")
	list(gpt(5, 15, 5, 5), "gpt-4o-2024-05-13")
	list(gpt(0.15, 0.6, 0.075, 0.15), "gpt-4o-mini")
	list(gpt(1.1, 4.4, 0.275, 1.1), "o4-mini")
	list(gpt(1.1, 4.4, 0.55, 1.1), "o3-mini")
	list(gpt(20, 80, 20, 20), "o3-pro")
	list(gpt(15, 60, 7.5, 15), "o1")

	// Google's, as models.dev lists them. It has no price for writing to the cache.
	const longGemini = 200_000
	list(gpt(2, 10, 0.1, 2), "gemini-4-argon")
	list(gpt(0.75, 3.75, 0.075, 0.75), "gemini-3.8-flash", "gemini-3.7-flash", "gemini-3.6-flash")
	list(gpt(1.5, 9, 0.15, 1.5), "gemini-3.5-flash")
	list(gpt(0.3, 2.5, 0.03, 0.3), "gemini-3.5-flash-lite", "gemini-2.5-flash")
	list(gpt(2, 12, 0.2, 2).above(longGemini, gpt(4, 18, 0.4, 4)), "gemini-3.1-pro-preview", "gemini-3.1-pro-preview-customtools")
	list(gpt(0.25, 1.5, 0.025, 0.25), "gemini-3.1-flash-lite", "gemini-3.1-flash-lite-preview")
	list(gpt(0.5, 3, 0.05, 0.5), "gemini-3-flash-preview")
	list(gpt(1.25, 10, 0.125, 1.25).above(longGemini, gpt(2.5, 15, 0.25, 2.5)), "gemini-2.5-pro")
	list(gpt(0.1, 0.4, 0.01, 0.1), "gemini-2.5-flash-lite")
	return table
})

func flat(input, output, cacheRead, cacheWrite, cacheWrite1h float64) tariff {
	return tariff{base: model.Rates{
		Input:        model.Dollars(input),
		Output:       model.Dollars(output),
		CacheRead:    model.Dollars(cacheRead),
		CacheWrite:   model.Dollars(cacheWrite),
		CacheWrite1h: model.Dollars(cacheWrite1h),
	}}
}

// gpt is flat for a model with one kind of cache write.
func gpt(input, output, cacheRead, cacheWrite float64) tariff {
	return flat(input, output, cacheRead, cacheWrite, cacheWrite)
}

func (t tariff) above(promptTokens int64, long tariff) tariff {
	t.tiers = []tier{{promptTokens, long.base}}
	return t
}
