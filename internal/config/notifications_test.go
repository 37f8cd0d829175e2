package config

import "testing"

func TestANotificationCommandIsAListOrShellText(t *testing.T) {
	for raw, want := range map[string][]string{
		`["say", ""]`: {"say", ""}, `"say hi"`: {"/bin/sh", "-c", "say hi"},
		`" "`: nil, `[]`: nil, `[""]`: nil, `[1]`: nil, `true`: nil,
	} {
		settings, err := newMachine(t, files{userFile: setting("notifications.command", raw)}).tryLoad()
		if (err == nil) != (want != nil) {
			t.Errorf("%s gives the error %v", raw, err)
		} else if err == nil {
			same(t, settings.Notifications, Notifications{
				Blocked: true, Finished: true, Failed: true, Runaway: true, Quota: true, TeammateIdle: true, TaskDone: true, Command: want,
			})
		}
	}
}
