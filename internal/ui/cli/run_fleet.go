package cli

import (
	"github.com/spf13/pflag"

	"covey/internal/model"
)

// fleetFlags send a batch to the fleet.
type fleetFlags struct {
	isSet            bool
	temporal         temporalFlags
	heartbeatTimeout model.Duration
}

func (f *fleetFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.isSet, "fleet", false, "queue the tasks for the fleet's machines, from this checkout's pushed commit")
	f.temporal.add(flags)
	flags.Var(parsedFlag[model.Duration]{&f.heartbeatTimeout, "D", parseTimeout}, "heartbeat-timeout",
		"how long a machine of the fleet may be silent before its task goes to another (default 30s)")
}

func (f *fleetFlags) apply(req *model.StartRequest) error {
	req.Fleet = model.FleetOptions{TemporalTarget: f.temporal.target(), HeartbeatTimeout: f.heartbeatTimeout}
	if !f.isSet {
		return nil
	}
	if req.Host != "" && req.Host != model.FleetHost {
		return model.Invalid("a batch runs on the fleet or on a host, and not on both").WithFix("Leave out --fleet or --host.")
	}
	req.Host = model.FleetHost
	return nil
}
