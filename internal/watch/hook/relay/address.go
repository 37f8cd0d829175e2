package relay

import "os"

// AddressFile is the file in the state folder that tells hooks of the daemon. It spares them what only heavier packages know.
const AddressFile = "hooks.address"

// workerVariable is model.RunVariable. A worker's driver reports all that its hooks would.
const workerVariable = "COVEY_RUN"

// Address returns the content of the AddressFile, given the daemon's socket and the variables that it needs of a hook.
func Address(socket string, variables []string) []byte {
	content := []byte(socket + "\x00")
	for _, name := range variables {
		content = append(content, name+"\x00"...)
	}
	return append(content, 0)
}

func readAddress(getenv func(string) string) (socket string, variables []string) {
	content, _ := os.ReadFile(stateFolder(getenv) + "/" + AddressFile) // without it, there is no socket
	fields, _ := cutFields(content)
	if len(fields) == 0 {
		return "", nil
	}
	return fields[0], fields[1:]
}

// stateFolder is statedir.Find.
func stateFolder(getenv func(string) string) string {
	if dir := getenv("COVEY_HOME"); dir != "" {
		return dir
	}
	if dir := getenv("XDG_STATE_HOME"); dir != "" && dir[0] == '/' {
		return dir + "/covey"
	}
	return getenv("HOME") + "/.local/state/covey"
}
