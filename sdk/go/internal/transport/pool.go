// Package transport carries HTTP/1.1 exchanges over kept-alive connections to one address.
//
// It leaves the wire format to net/http, but takes the place of [http.Transport], which sends some
// requests twice unasked, does not say whether a failed one was sent, and cannot return while a
// request's body is blocked in Read. An idle pool runs no goroutine.
package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	maxIdle        = 64

	// Half of a node's default, so that it does not close a connection just as a request sets out.
	maxIdleTime = time.Minute
)

// A Pool holds the idle connections to one address. It is safe for concurrent use.
type Pool struct {
	Network string
	Address string
	IsProxy bool // Requests name their host in full.

	TLS    *tls.Config // Nil for plain HTTP.
	Tunnel *Tunnel     // With TLS, set if Address is a proxy's.

	mutex  sync.Mutex
	idle   []*Conn // The last was used most recently.
	closed bool
}

// A Conn is a connection that is ready for one exchange.
type Conn struct {
	pool      *Pool
	socket    net.Conn
	reader    *bufio.Reader
	writer    *bufio.Writer
	idleSince time.Time
}

// Get returns an idle connection that the peer has not closed, or else a new one.
func (p *Pool) Get(ctx context.Context) (*Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	for conn := p.takeIdle(); conn != nil; conn = p.takeIdle() {
		if time.Since(conn.idleSince) < maxIdleTime && isSilent(underlying(conn.socket)) {
			return conn, nil
		}
		conn.socket.Close()
	}

	socket, err := p.dial(ctx)
	if err != nil {
		return nil, err
	}
	return &Conn{
		pool:   p,
		socket: socket,
		reader: bufio.NewReader(socket),
		writer: bufio.NewWriter(socket),
	}, nil
}

func (p *Pool) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()

	socket, err := new(net.Dialer).DialContext(ctx, p.Network, p.Address)
	if err != nil || p.TLS == nil {
		return socket, err
	}
	return p.secure(ctx, socket)
}

// Close closes the idle connections, and each of the others once its exchange ends.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	for _, conn := range p.idle {
		conn.socket.Close()
	}
	p.idle, p.closed = nil, true
}

func (p *Pool) takeIdle() *Conn {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if len(p.idle) == 0 {
		return nil
	}
	last := len(p.idle) - 1
	conn := p.idle[last]
	p.idle[last] = nil
	p.idle = p.idle[:last]
	return conn
}

func (p *Pool) put(conn *Conn) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if p.closed || len(p.idle) == maxIdle {
		conn.socket.Close()
		return
	}
	conn.idleSince = time.Now()
	p.idle = append(p.idle, conn)
}
