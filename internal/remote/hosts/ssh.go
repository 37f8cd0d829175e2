package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"covey/internal/model"
	"covey/internal/remote/link"
	"covey/internal/remote/mirror"
	"covey/internal/store"
	"covey/internal/sys/ssh"
	"covey/internal/text"
	"covey/internal/version"
)

const maxReasonLength = 300

// IsNewAgent reports whether a socket is that of an SSH agent other than the one in use.
func (s *Set) IsNewAgent(socket string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return socket != "" && socket != s.agent
}

// UseAgent takes a client's SSH agent, since the daemon outlives the login that started it. Hosts that are not connected try again.
func (s *Set) UseAgent(socket string) {
	if info, err := os.Stat(socket); err != nil || info.Mode().Type() != fs.ModeSocket {
		return // an old shell in tmux still names that of an earlier login
	}
	s.mu.Lock()
	s.agent = socket
	s.mu.Unlock()
	for _, p := range s.all() {
		p.retry.Notify()
	}
}

func (s *Set) overSSH(host model.Host) dialer {
	return dialer{
		command: func() (link.Command, error) {
			env := s.config.Env.With("SSH_ASKPASS_REQUIRE", "never") // BatchMode does not reach the ssh of a jump host
			s.mu.Lock()
			if s.agent != "" {
				env = env.With(model.SSHAgentVariable, s.agent)
			}
			s.mu.Unlock()
			path, err := ssh.Find(env)
			return link.Command{Path: path, Args: ssh.Unattended(host.Destination, "daemon", "stdio"), Dir: "/", Env: env}, err
		},
		explain: func(err error) *model.Error { return explain(host, err) },
	}
}

// explain says why a link to a host has failed, and how to mend that.
func explain(host model.Host, err error) *model.Error {
	if other, ok := errors.AsType[*link.ProtocolError](err); ok {
		age, where := "newer", "here"
		if other.Protocol < link.Protocol {
			age, where = "older", "there"
		}
		return model.Conflict("%s has covey %s, whose protocol is %s than that of this one, %s", host.Name, text.Safe(other.Version), age, version.Version).
			WithFix("Upgrade covey %s.", where)
	}
	if exit, ok := errors.AsType[*link.ExitError](err); ok {
		return explainExit(host, exit)
	}
	if errors.Is(err, mirror.ErrUnsupported) {
		return model.Conflict("the daemon on %s is older than its covey", host.Name).WithFix(`Run "covey daemon restart" there.`)
	}
	if errors.Is(err, store.ErrTooManyCopies) {
		return model.Conflict("%s has more than the %d runs, asks and teams that are kept of a host", host.Name, store.MaxCopies).
			WithFix(`Run "covey prune" there, and then remove the host and add it again.`)
	}
	return unreachable(host, text.Line(err.Error(), maxReasonLength))
}

func explainExit(host model.Host, exit *link.ExitError) *model.Error {
	const notExecutable, notFound, sshFailed = 126, 127, 255
	says := func(words string) bool { return strings.Contains(exit.Stderr, words) }
	login := text.ShellLine("ssh", host.Destination)
	switch {
	case exit.Code == sshFailed && says("HOST IDENTIFICATION HAS CHANGED"):
		return model.Refused("the host key of %s has changed", host.Destination).WithFix("Run %q, which says what to check.", login)
	case exit.Code == sshFailed && says("Host key verification failed"):
		return model.Refused("the host key of %s is not known", host.Destination).WithFix("Run %q once, and check the key that it shows.", login)
	case exit.Code == sshFailed && (says("Permission denied (") || says("Too many authentication failures")):
		return model.Refused("%s takes none of your SSH keys, and covey never asks for a password", host.Destination).
			WithFix(`Install a key with %q, or give yours to the agent with "ssh-add".`, text.ShellLine("ssh-copy-id", host.Destination))
	case exit.Code == notFound || exit.Code == notExecutable:
		return model.Conflict("%s has no covey in ~/.local/bin, or on the PATH that SSH gives a command", host.Name).
			WithFix("Install covey there, or link it into that folder.")
	case says(`"stdio" is one argument too many`):
		return model.Conflict(`the covey on %s is too old to be a host: it has no "daemon stdio"`, host.Name).WithFix("Upgrade it to %s or later.", version.Version)
	}
	if last := text.LastLines(exit.Stderr, 2, maxReasonLength); len(last) > 0 {
		return unreachable(host, strings.TrimSuffix(strings.Join(last, " "), "."))
	}
	if exit.Chatter != "" {
		return unreachable(host, fmt.Sprintf("the login has ended after printing %q", text.Line(exit.Chatter, maxReasonLength)))
	}
	return unreachable(host, "the connection has ended")
}

func unreachable(host model.Host, reason string) *model.Error {
	problem := &model.Error{Code: model.CodeInternal, Message: fmt.Sprintf("cannot reach %s: %s", host.Destination, reason)}
	return problem.WithFix("Check that %q works.", text.ShellLine("ssh", host.Destination))
}
