package api

import (
	"context"
	"time"
	_ "time/tzdata" // browsers use names such as Asia/Calcutta, which some systems lack

	"covey/internal/model"
	"covey/internal/text"
)

// InPeriod is the part of a request that names a range of time, in the words of "covey usage".
type InPeriod struct {
	Since string `query:"since" doc:"From this time on: an RFC 3339 time, a date, today, yesterday, a weekday, or an age such as 7d, which is 168 hours."`
	Until string `query:"until" doc:"Up to one of the same. A day counts to its end."`
	Zone  string `query:"zone" doc:"The time zone of days, such as Europe/Oslo. By default the machine's."`
}

func (in InPeriod) resolve() (period model.Period, zone *time.Location, err error) {
	zone = time.Local
	if in.Zone != "" {
		if zone, err = time.LoadLocation(in.Zone); err != nil {
			return period, nil, model.Invalid("%q is not a time zone", in.Zone).WithFix("Name one such as Europe/Oslo or UTC.")
		}
	}
	now := time.Now().In(zone)
	read := func(field, word string, endOfDay bool) (time.Time, error) {
		if word == "" {
			return time.Time{}, nil
		}
		at, err := text.ParseTime(word, now, endOfDay)
		if err != nil {
			return at, model.Invalid("%s is %q, which is not a time", field, word).WithFix("Give " + text.TimeForms + ".").At(field)
		}
		return at, nil
	}
	if period.Since, err = read("since", in.Since, false); err != nil {
		return period, nil, err
	}
	period.Until, err = read("until", in.Until, true)
	return period, zone, err
}

func (s *Server) getPeriod(_ context.Context, in *InPeriod) (model.Period, error) {
	period, _, err := in.resolve()
	return model.Period{Since: period.Since.UTC(), Until: period.Until.UTC()}, err
}
