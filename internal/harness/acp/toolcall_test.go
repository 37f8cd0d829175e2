package acp

import "testing"

func TestWhatACommandsArgumentsDoNotSettleIsLeftOut(t *testing.T) {
	for arguments, want := range map[string]struct{ command, dir string }{
		`{"command": "ls", "cwd": "sub", "args": []}`:      {"ls", "/app/sub"},
		`{"command": "ls", "workdir": "/etc"}`:             {"ls", "/etc"},
		`{"command": "ls"}`:                                {"ls", ""},
		`{"command": "ls", "working_dir": "/etc"}`:         {"ls", ""},
		`{"command": "ls", "cwd": ".", "workdir": "/etc"}`: {"ls", ""},
		`{"command": "ls", "cwd": "~"}`:                    {"ls", ""},
		`{"command": "git", "args": ["push"], "cwd": "."}`: {},
		`{"command": "ls", "env": {"PATH": "."}}`:          {},
		`{"command": ["ls"]}`:                              {},
	} {
		if got := commandInput([]byte(arguments), "/app"); got.Command != want.command || got.Dir != want.dir {
			t.Errorf("%s is read as %q in %q, want %+v", arguments, got.Command, got.Dir, want)
		}
	}
}
