package cloche_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"cloche"
)

// It answers only once its client has finished.
const reverser = `
import socket
server = socket.create_server(("127.0.0.1", 9000))
print("listening")
peer, _ = server.accept()
peer.sendall(peer.makefile("rb").read()[::-1])
`

func TestAConnHasDeadlinesAndHalfClosesAndOutlivesItsContext(t *testing.T) {
	listen(t, reverser)
	dialling, cancel := context.WithCancel(ctx)
	conn := must(box.DialPort(dialling, 9000))(t)
	cancel()

	succeed(t, conn.SetReadDeadline(time.Now().Add(10*time.Millisecond)))
	err := errorOf(conn.Read(make([]byte, 1)))
	var timeout net.Error
	expect(t, errors.As(err, &timeout) && timeout.Timeout(), true)
	expectError(t, err, os.ErrDeadlineExceeded)

	succeed(t, conn.SetDeadline(time.Now().Add(patience)))
	must(io.WriteString(conn, "abc"))(t)
	succeed(t, conn.CloseWrite())
	expect(t, string(must(io.ReadAll(conn))(t)), "cba")

	succeed(t, conn.Close())
	expectError(t, errorOf(conn.Read(make([]byte, 1))), net.ErrClosed)
}

func TestAConnKeepsWhatCameWithTheUpgrade(t *testing.T) {
	box := mock(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: tcp\r\n\r\ngreeting")
		conn.Close()
	})

	conn := must(box.DialPort(ctx, 22))(t)
	defer conn.Close()
	expect(t, string(must(io.ReadAll(conn))(t)), "greeting")
}

func TestAFailedDialGivesNoConn(t *testing.T) {
	needNode(t)
	conn, err := box.DialContext(ctx, "tcp", "localhost:9")
	expect(t, conn, nil)
	expectError(t, err, cloche.ErrNotFound)
}
