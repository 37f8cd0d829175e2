package team

import (
	"testing"

	"go.uber.org/goleak"

	"covey/internal/run/keeper"
)

func TestMain(m *testing.M) {
	keeper.KeepIfAsked()
	goleak.VerifyTestMain(m)
}
