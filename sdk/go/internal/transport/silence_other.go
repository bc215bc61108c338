//go:build !unix

package transport

import (
	"errors"
	"net"
	"os"
	"time"
)

// isSilent reports whether the peer has neither closed an idle socket nor sent anything on it.
func isSilent(socket net.Conn) bool {
	// With a deadline that has passed already, Read would not look at the socket.
	socket.SetReadDeadline(time.Now().Add(time.Millisecond))
	defer socket.SetReadDeadline(time.Time{})

	_, err := socket.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}
