package proc

import (
	"errors"
	"net"
)

// PeerPID returns the pid of the process at the other end of a connection.
func PeerPID(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { pid, err = peerPID(int(fd)) })
	return pid, errors.Join(controlErr, err)
}
