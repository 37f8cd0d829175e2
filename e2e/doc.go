// Package e2e tests the real binary with the real harnesses. Only the model is scripted.
//
// Each test has a machine of its own and mostly waits, so tests call t.Parallel,
// and go test runs one per core. Those that race a worker against its limit do not.
package e2e
