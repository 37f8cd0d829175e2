package daemon

import (
	"errors"
	"net"
	"os"
	"path/filepath"

	"covey/internal/sys/safefile"
	"covey/internal/watch/hook"
	"covey/internal/watch/hook/relay"
)

func (d Daemon) listen() (*net.UnixListener, error) {
	path := d.Dir.Socket()
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	address := relay.Address(path, hook.Variables(d.Harnesses))
	if err := errors.Join(os.Chmod(path, 0o600), safefile.Replace(d.Dir.Path(relay.AddressFile), address, nil)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// relisten replaces a listener whose socket has been deleted. It returns nil if there is no need, or no way for now.
func (d Daemon) relisten(old *net.UnixListener) *net.UnixListener {
	path := d.Dir.Socket()
	if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if filepath.Dir(path) != string(d.Dir) && d.Dir.Create() != nil { // a cleaner of /tmp takes the folder too
		return nil
	}
	listener, err := d.listen()
	if err != nil {
		d.Log.Warn("the socket was deleted, and cannot be made again", "error", err)
		return nil
	}
	d.Log.Warn("the socket was deleted, and is made again")
	old.SetUnlinkOnClose(false)
	_ = old.Close() // nobody can reach it
	return listener
}
