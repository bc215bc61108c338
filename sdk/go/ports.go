package cloche

import (
	"context"
	"net"
	"strconv"
	"strings"
	"time"
)

// DialPort connects to a TCP port on the sandbox's loopback. If nothing listens there yet, that is
// an [ErrNotFound].
func (s *Sandbox) DialPort(ctx context.Context, port int) (*Conn, error) {
	return s.route("ports", strconv.Itoa(port)).get().upgrade(ctx)
}

// DialContext is [Sandbox.DialPort] in the form that [net/http.Transport] and most drivers take.
// The address's host is ignored, so that no name or redirect leads out of the sandbox.
func (s *Sandbox) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	_, service, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(service)
	if err != nil || !strings.HasPrefix(network, "tcp") {
		return nil, newError(ErrInvalidArgument,
			"cannot dial %s %q: a sandbox takes tcp and HOST:PORT", network, address)
	}

	conn, err := s.DialPort(ctx, port)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// A PreviewSpec asks for a preview.
type PreviewSpec struct {
	Port int           `json:"port"`
	TTL  time.Duration `json:"ttl_seconds,omitzero" unit:"seconds"` // An hour by default.
}

// A Preview lets a browser reach one port.
type Preview struct {
	URL       string    `json:"url"` // Whoever has it needs no token, and it cannot be revoked.
	Port      int       `json:"port"`
	ExpiresAt time.Time `json:"expires_at"`
}

// CreatePreview makes a signed URL for a port.
func (s *Sandbox) CreatePreview(ctx context.Context, spec PreviewSpec) (Preview, error) {
	return fetch[Preview](ctx, s.route("previews").post().body(spec))
}
