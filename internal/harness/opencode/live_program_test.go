package opencode_test

import (
	"strings"
	"testing"

	"covey/internal/harness/opencode"
	"covey/internal/harness/screen/screentest"
)

func TestRecognize(t *testing.T) {
	const id = "ses_2"
	observer := opencode.New("")
	screentest.Programs(t, observer, map[string]string{
		"opencode": "interactive",
		"opencode ../project --port 4096 --session=ses_1":                        "interactive ses_1",
		"sh /tmp/bin/opencode -s ses_1":                                          "interactive ses_1",
		"/x/opencode-ai/bin/opencode.exe attach http://localhost:4096 -s ses_1":  "interactive ses_1",
		"/x/bin/.opencode -s ses_1 --fork":                                       "interactive",
		"opencode --agent run":                                                   "interactive",
		"node /usr/bin/opencode --log-level DEBUG run --format json -s ses_1 hi": "headless ses_1",
		"opencode serve --port 0":                                                "service",
		"/x/@opencode/cli-linux-x64/bin/opencode serve --service":                "service",
		"opencode --server http://localhost:4096 run hi":                         "headless",
		"opencode --standalone -s ses_1":                                         "interactive ses_1",
		"opencode service status":                                                "",
		"opencode api GET /api/info":                                             "",
		"opencode web":                                                           "service",
		"opencode acp":                                                           "service",
		"opencode export ses_1":                                                  "",
		"opencode --version":                                                     "",
		"grep opencode":                                                          "",
		"bash -lc opencode":                                                      "",
	})
	screentest.Programs(t, observer, map[string]string{strings.Join(observer.ResumeCommand(id), " "): "interactive " + id})
}
