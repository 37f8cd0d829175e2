// Package ssh makes the command lines that run covey on a host. The user's own SSH settings, keys and jump hosts apply.
package ssh

import (
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

// searchPath adds the folders in which covey and the harnesses are usually installed. The profile that does so for a login is not read for a command.
const searchPath = `PATH="$PATH:$HOME/.local/bin:$HOME/go/bin:/usr/local/bin:/opt/homebrew/bin"`

// unattendedOptions keep ssh from asking anything, from waiting long, and from doing for a daemon what the user's settings mean for a login.
var unattendedOptions = []string{
	"-T", "-a", "-x", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "-o", "ClearAllForwardings=yes", "-o", "PermitLocalCommand=no",
	"-o", "ControlMaster=no", // it still uses the user's, such as one that has passed a second factor
}

// Find returns the path of ssh.
func Find(env model.Env) (string, error) {
	path, ok := proc.LookPath(env, "ssh")
	if !ok {
		return "", model.Invalid("ssh is not on the PATH").WithFix("Install OpenSSH's client.")
	}
	return path, nil
}

// Unattended returns the arguments with which ssh runs covey on a host for a daemon.
func Unattended(destination string, args ...string) []string {
	return command(unattendedOptions, destination, args)
}

// Attended returns the arguments with which ssh runs covey on a host for a person, in a terminal or not.
func Attended(destination string, inTerminal bool, args ...string) []string {
	if inTerminal {
		return command([]string{"-t"}, destination, args)
	}
	return command([]string{"-T"}, destination, args)
}

// command has sh do the work, since the login shell may be fish or csh.
func command(options []string, destination string, args []string) []string {
	words := []string{"exec", "/bin/sh", "-c", quote(searchPath + ` exec "$@"`), "sh", "covey"}
	for _, arg := range args {
		words = append(words, quote(arg))
	}
	return slices.Concat(options, []string{"-o", "RemoteCommand=none", "--", destination, strings.Join(words, " ")})
}

// quote keeps a word text in any login shell. Even in single quotes, fish heeds a backslash and csh an exclamation mark.
func quote(word string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`).Replace(word) + "'"
}
