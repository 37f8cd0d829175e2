package proc_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"covey/internal/model"
	"covey/internal/sys/proc"
)

func TestPeerPID(t *testing.T) {
	t.Chdir(t.TempDir()) // the path of a socket must be short
	address := &net.UnixAddr{Net: "unix", Name: "socket"}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := net.DialUnix("unix", nil, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if pid, err := proc.PeerPID(conn); pid != os.Getpid() || err != nil {
		t.Errorf("got %d (%v), want %d", pid, err, os.Getpid())
	}
}

func TestLookPathSkipsRelativeFolders(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("tool", nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if path, ok := proc.LookPath(model.Env{"PATH=.::../" + filepath.Base(dir)}, "tool"); ok {
		t.Errorf("found %s", path)
	}
	if path, _ := proc.LookPath(model.Env{"PATH=/no/such/folder:" + dir}, "tool"); path != filepath.Join(dir, "tool") {
		t.Errorf("found %q in place of the tool", path)
	}
}
