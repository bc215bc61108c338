//go:build unix

package transport

import (
	"net"
	"syscall"
)

// isSilent reports whether the peer has neither closed an idle socket nor sent anything on it.
func isSilent(socket net.Conn) bool {
	raw, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return false
	}

	var readErr error
	err = raw.Control(func(fd uintptr) {
		_, readErr = syscall.Read(int(fd), make([]byte, 1))
	})
	return err == nil && readErr == syscall.EAGAIN
}
