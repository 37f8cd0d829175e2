package config

import (
	"covey/internal/model"
)

func pricesSpec() spec[map[string]model.Rates] {
	const unset model.USD = -1
	rates := object(
		field("input", "Input tokens outside the cache.", dollars(0),
			func(r *model.Rates) *model.USD { return &r.Input }),
		field("output", "Output tokens, reasoning included.", dollars(0),
			func(r *model.Rates) *model.USD { return &r.Output }),
		field("cache_read", "Cache reads. The default is the input price.", dollars(0),
			func(r *model.Rates) *model.USD { return &r.CacheRead }),
		field("cache_write", "Cache writes kept five minutes. The default is the input price.", dollars(0),
			func(r *model.Rates) *model.USD { return &r.CacheWrite }),
		field("cache_write_1h", "Cache writes kept an hour. The default is the cache_write price.", dollars(0),
			func(r *model.Rates) *model.USD { return &r.CacheWrite1h }),
	)
	rates.schema.Required = []string{"input", "output"}
	or := func(rate, fallback model.USD) model.USD {
		if rate == unset {
			return fallback
		}
		return rate
	}
	return mapOf(rates.schema, func(m member, prices *map[string]model.Rates) error {
		r := model.Rates{Input: unset, Output: unset, CacheRead: unset, CacheWrite: unset, CacheWrite1h: unset}
		if err := rates.decode(m.value, &r); err != nil {
			return err
		}
		if r.Input == unset || r.Output == unset {
			return m.invalid("%s needs both input and output", m.key).
				WithFix("Give both, in dollars per million tokens. 0 means free.")
		}
		r.CacheRead = or(r.CacheRead, r.Input)
		r.CacheWrite = or(r.CacheWrite, r.Input)
		r.CacheWrite1h = or(r.CacheWrite1h, r.CacheWrite)
		if *prices == nil {
			*prices = map[string]model.Rates{}
		}
		(*prices)[m.name] = r
		return nil
	})
}
