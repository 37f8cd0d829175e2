// Package e2e tests the real binary with the real harnesses. Only the model is scripted.
package e2e
