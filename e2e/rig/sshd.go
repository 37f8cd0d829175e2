package rig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"covey/internal/text"
)

const sshdPath = "/usr/sbin/sshd"

// SSHServer lets other machines log in to one, over loopback and with keys of its own. Close it before that machine.
type SSHServer struct {
	// Path is the network between the server and its clients.
	Path *Relay
	// Key is the file of the private key that it takes.
	Key string

	folder  string
	process *Process
}

// StartSSHServer starts a real sshd. A login has the machine's home and its environment as it is now, and nothing of the real account's.
func (m *Machine) StartSSHServer(ctx context.Context) (*SSHServer, error) {
	if _, err := os.Stat(sshdPath); err != nil {
		return nil, &MissingError{"sshd", "run `apt install openssh-server`"}
	}
	if os.Geteuid() == 0 { // root's sshd needs this empty folder, which otherwise only the system's service makes
		_ = os.MkdirAll("/run/sshd", 0o755) // sshd says so if it is missing
	}
	s := &SSHServer{folder: filepath.Join(m.root, "sshd")}
	s.Key = s.file("client")
	port, err := m.reservePort()
	if err != nil {
		return nil, err
	}
	address := fmt.Sprintf("127.0.0.1:%d", port)
	if err := s.configure(ctx, m, address); err != nil {
		return nil, err
	}
	if s.process, err = m.Start(m.Command(context.WithoutCancel(ctx), "env", sshdPath, "-D", "-e", "-f", s.file("config"))); err != nil {
		return nil, err
	}
	if _, err := s.process.WaitFor(ctx, "Server listening"); err != nil {
		return nil, fmt.Errorf("start sshd: %w", err)
	}
	s.Path, err = StartRelay(address)
	return s, err
}

func (s *SSHServer) file(name string) string { return filepath.Join(s.folder, name) }

func (s *SSHServer) configure(ctx context.Context, m *Machine, address string) error {
	env := text.ShellLine(m.Env.With("PWD", m.Home)...)
	login := fmt.Sprintf("cd %s && echo 'Welcome, says a chatty profile' && exec env -i %s /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"", m.Home, env)
	if err := m.WriteProgram(s.file("login"), login); err != nil {
		return err
	}
	for _, key := range []string{"host", "client"} {
		if err := m.runOK(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.file(key)); err != nil {
			return err
		}
	}
	return m.WriteFile(s.file("config"), strings.Join([]string{
		"ListenAddress " + address, "HostKey " + s.file("host"), "AuthorizedKeysFile " + s.file("client.pub"), "PidFile none",
		"AuthenticationMethods publickey", "StrictModes no", "UsePAM no", "DisableForwarding yes", "PermitUserRC no",
		"SetEnv HOME=" + m.Home, // or the account's shell would read its real profile
		"ForceCommand " + s.file("login"), "",
	}, "\n"))
}

// Close ends all connections, and the server.
func (s *SSHServer) Close() {
	s.Path.Close()
	s.process.kill()
}

// SSHDestination is a name by which a machine's ssh reaches a server.
type SSHDestination struct {
	Name   string
	Server *SSHServer
	// Options beat those that make the login work, such as "IdentityFile none".
	Options []string
}

// InstallSSH gives the machine an ssh that reaches some destinations and nothing else, and reads none of the real account's files.
func (m *Machine) InstallSSH(destinations ...SSHDestination) error {
	program, err := exec.LookPath("ssh")
	if err != nil {
		return &MissingError{"ssh", "run `apt install openssh-client`"}
	}
	account, err := user.Current()
	if err != nil {
		return err
	}
	var lines []string
	for _, d := range destinations {
		hostKey, err := os.ReadFile(d.Server.file("host.pub"))
		if err != nil {
			return err
		}
		knownHosts := filepath.Join(m.Home, ".ssh", d.Name+".known")
		if err := m.WriteFile(knownHosts, "server "+string(hostKey)); err != nil {
			return err
		}
		ip, port, _ := strings.Cut(d.Server.Path.Address, ":")
		lines = append(append(lines, "Host "+d.Name), d.Options...)
		lines = append(lines, "HostName "+ip, "Port "+port, "HostKeyAlias server", "UserKnownHostsFile "+knownHosts, "ProxyCommand none")
		if !strings.Contains(strings.Join(d.Options, "\n"), "IdentityFile") { // they would add up
			lines = append(lines, "IdentityFile "+d.Server.Key)
		}
	}
	lines = append(lines, "Host *", "User "+account.Username, "GlobalKnownHostsFile /dev/null", "UserKnownHostsFile /dev/null", "ProxyCommand false", "")
	config, wrapper := filepath.Join(m.Home, ".ssh", "config"), filepath.Join(m.bin(), "ssh")
	if err := os.Remove(wrapper); err != nil && !errors.Is(err, fs.ErrNotExist) { // it may be a link to the real one
		return err
	}
	return errors.Join(m.WriteFile(config, strings.Join(lines, "\n")), m.WriteProgram(wrapper, text.ShellLine("exec", program, "-F", config)+` "$@"`))
}
