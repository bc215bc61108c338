package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// A Tunnel is what a proxy is asked for with CONNECT.
type Tunnel struct {
	Address string
	Header  http.Header
}

// A tlsSocket ends as a plain socket does.
type tlsSocket struct{ *tls.Conn }

// Close does not say goodbye, which would wait on a peer that has stopped reading.
func (s tlsSocket) Close() error { return s.NetConn().Close() }

// CloseWrite ends this side's direction, even if the peer is too slow to take TLS's own notice.
func (s tlsSocket) CloseWrite() error {
	s.Conn.CloseWrite()
	return s.NetConn().(*net.TCPConn).CloseWrite()
}

// underlying returns what carries a socket's TLS, or else the socket itself.
func underlying(socket net.Conn) net.Conn {
	if secured, ok := socket.(tlsSocket); ok {
		return secured.NetConn()
	}
	return socket
}

// secure closes the socket if it fails.
func (p *Pool) secure(ctx context.Context, socket net.Conn) (secured tlsSocket, err error) {
	if p.Tunnel != nil {
		err = p.Tunnel.open(ctx, socket)
	}
	if err == nil {
		secured.Conn = tls.Client(socket, p.TLS)
		err = secured.HandshakeContext(ctx)
	}
	if err != nil {
		socket.Close()
	}
	return secured, err
}

func (t *Tunnel) open(ctx context.Context, proxy net.Conn) error {
	defer context.AfterFunc(ctx, func() { proxy.Close() })()

	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: t.Address},
		Host:   t.Address,
		Header: t.Header,
	}
	if err := request.Write(proxy); err != nil {
		return err
	}

	// In TLS the client speaks first, so the reader takes nothing past the proxy's answer.
	response, err := http.ReadResponse(bufio.NewReader(proxy), request)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("the proxy answered %s", response.Status)
	}
	return err
}
