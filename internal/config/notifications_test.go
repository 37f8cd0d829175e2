package config

import "testing"

func TestANotificationCommandIsAListOrShellText(t *testing.T) {
	for written, want := range map[string][]string{
		`["say", ""]`: {"say", ""}, `"say hi"`: {"/bin/sh", "-c", "say hi"},
		`" "`: nil, `[]`: nil, `[""]`: nil, `[1]`: nil, `true`: nil,
	} {
		settings, err := newMachine(t, files{userFile: setting("notifications.command", written)}).tryLoad()
		if (err == nil) != (want != nil) {
			t.Errorf("%s gives the error %v", written, err)
		} else if err == nil {
			same(t, settings.Notifications, Notifications{Blocked: true, Finished: true, Failed: true, TeammateIdle: true, TaskDone: true, Command: want})
		}
	}
}
