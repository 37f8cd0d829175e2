package statedir

import (
	"os"
	"os/exec"
	"syscall"

	"covey/internal/model"
)

// MaxLogSize is the size from which a new daemon starts a new log.
const MaxLogSize = 4 << 20

// DaemonCommand returns the command that runs a program as the folder's daemon, detached from its starter.
func (d Dir) DaemonCommand(program string, env model.Env) *exec.Cmd {
	cmd := exec.Command(program, "daemon", "run")
	cmd.Dir, cmd.Env = "/", env.With(Variable, string(d))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// OpenLog opens the log for a new daemon.
func (d Dir) OpenLog() (*os.File, error) {
	if err := d.Create(); err != nil {
		return nil, err
	}
	path := d.Log()
	if info, err := os.Stat(path); err == nil && info.Size() > MaxLogSize {
		_ = os.Rename(path, path+".old") // at worst the log goes on growing
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
}
