package model

// ReasonLeaseExpired is that of a worker whose batch had a lease, which was not renewed in time.
const ReasonLeaseExpired = "its caller is gone: the lease has expired"

// LeaseRequest renews the lease of a batch.
type LeaseRequest struct {
	Lease  Duration `json:"lease" doc:"The time from now after which the batch is cancelled."`
	Limits Limits   `json:"limits,omitzero" required:"false" doc:"Its max_total_tokens and max_cost replace the tree's."`
}

// Validate refuses a request that no batch could take.
func (r LeaseRequest) Validate() error {
	switch {
	case r.Lease <= 0:
		return Invalid("the lease has no length").WithFix("Give one above zero, such as 10s.").At("lease")
	case r.Limits != r.Limits.OfTree():
		return Invalid("a lease changes only the limits of a tree").WithFix("Give max_total_tokens or max_cost.").At("limits")
	}
	return r.Limits.Validate()
}

func validateLease(length Duration) error {
	return refuseNegative("", []namedLimit{{"lease", int64(length)}})
}
