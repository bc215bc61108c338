package cloche

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// A Conn is a [net.Conn] to a port or a language server in a sandbox. Its addresses are those of
// the connection to the node that carries it, and its errors are the network's own.
//
// It outlives the context that dialled it, and does not postpone the sandbox's expiry.
type Conn struct {
	net.Conn

	mutex sync.Mutex
	early []byte // What arrived together with the node's answer.
}

// upgrade turns the connection of a call into a stream of bytes.
func (c *call) upgrade(ctx context.Context) (*Conn, error) {
	c.header.Set("Connection", "Upgrade")
	c.header.Set("Upgrade", "tcp")

	var conn *Conn
	err := c.perform(ctx, func(answer *reply) error {
		if status := answer.raw.Status; status != http.StatusSwitchingProtocols {
			return newError(ErrInternal, "%s answered an upgrade with status %d", c.client.url, status)
		}

		socket, early, err := answer.raw.Hijack()
		if err != nil {
			return c.client.explain(ctx, err)
		}
		conn = &Conn{Conn: socket, early: early}
		return nil
	})
	return conn, err
}

// Read implements [net.Conn].
func (c *Conn) Read(buffer []byte) (int, error) {
	c.mutex.Lock()
	n := copy(buffer, c.early)
	c.early = c.early[n:]
	c.mutex.Unlock()

	if n > 0 {
		return n, nil
	}
	return c.Conn.Read(buffer)
}

// CloseWrite ends this side's direction, and leaves the other open.
func (c *Conn) CloseWrite() error {
	return c.Conn.(interface{ CloseWrite() error }).CloseWrite()
}
