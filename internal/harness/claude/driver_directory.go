package claude

// fileTools are known to leave the shell where it is.
var fileTools = []string{"Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit"}

// directory tracks where a worker's tool calls act. Its shell stays where a command left it.
type directory struct {
	start string
	// firstMover is the id of the first call that may move the shell.
	firstMover string
	// latest is what the last callback said.
	latest string
}

// of returns where a call acts. It is empty if the shell may have moved, and no callback has come yet.
func (d directory) of(callID string) string {
	if d.latest == "" && (d.firstMover == "" || d.firstMover == callID) {
		return d.start
	}
	return d.latest
}
