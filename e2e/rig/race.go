package rig

import (
	"bytes"
	"fmt"
	"os"
)

// withRaceDetector reports whether the covey under test is built with -race, as "make test-race" asks.
func withRaceDetector() bool { return os.Getenv("COVEY_TEST_RACE") != "" }

func goBuildWithRaceDetector(source, program, output string) error {
	return runIn(source, "go", "build", "-race", "-trimpath", "-buildvcs=false", "-o", output, "./cmd/"+program)
}

// checkForRaces returns the races that a daemon has logged. A command that has one exits with 66.
func (m *Machine) checkForRaces() error {
	logged, _ := os.ReadFile(m.State().Log()) // there may be none
	if _, report, found := bytes.Cut(logged, []byte("WARNING: DATA RACE")); found {
		return fmt.Errorf("the daemon has a data race:%s", report)
	}
	return nil
}
