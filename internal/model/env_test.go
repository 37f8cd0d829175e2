package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEnvSurvivesJSONAndIsNeverPrinted(t *testing.T) {
	env := Env{"KEY=secret", "LATIN=caf\xe9", "=odd"}
	var back Env
	data, err := json.Marshal(env)
	if err != nil || json.Unmarshal(data, &back) != nil || !slices.Equal(back, env) {
		t.Errorf("%s reads back as %q (%v)", data, []string(back), err)
	}
	if printed := fmt.Sprintf("%v %+v", env, StartRequest{Env: env}); strings.Contains(printed, "secret") {
		t.Error(printed)
	}
}
