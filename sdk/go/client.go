package cloche

import (
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"cloche/internal/transport"
)

const defaultRetries = 2

// A Client talks to one node, over connections that it keeps alive. Make one and share it.
type Client struct {
	url     string
	scheme  string
	host    string
	retries int
	pool    *transport.Pool

	// It holds the token. Unlike a value, a function shows nothing when it is printed.
	newHeader func() http.Header
}

// An Option is a setting of [NewClient].
type Option func(*settings)

type settings struct {
	url     string
	token   *string // Nil if there is none.
	caFile  string
	retries int
}

// WithURL names the node, as http://HOST:PORT, https://HOST:PORT or unix:PATH, in place of
// CLOCHE_URL.
func WithURL(url string) Option {
	return func(s *settings) { s.url = url }
}

// WithToken gives the admin token, a tenant's or [Sandbox.Token], in place of CLOCHE_TOKEN. An empty
// one is sent as it is, and not replaced by one that may have more rights.
func WithToken(token string) Option {
	return func(s *settings) { s.token = &token }
}

// WithCAFile names a PEM file of authorities to trust beside this machine's, in place of
// CLOCHE_CA_FILE.
func WithCAFile(path string) Option {
	return func(s *settings) { s.caFile = path }
}

// WithRetries sets how often a call is repeated, where that cannot do its work twice. The default
// is 2.
func WithRetries(count int) Option {
	return func(s *settings) { s.retries = count }
}

// NewClient finds a node, without connecting to it yet.
//
// The node is at CLOCHE_URL, or else where the one that runs in the data folder has announced, or
// else at 127.0.0.1:7070. The token is CLOCHE_TOKEN, or else the one in the data folder, which is
// never sent to another machine. HTTP_PROXY and HTTPS_PROXY apply only to a node on another machine.
func NewClient(options ...Option) (*Client, error) {
	chosen := settings{
		url:     variable("CLOCHE_URL"),
		caFile:  variable("CLOCHE_CA_FILE"),
		retries: defaultRetries,
	}
	if token := os.Getenv("CLOCHE_TOKEN"); token != "" {
		token = asMeant(token) // A blank one is still never replaced by the admin's.
		chosen.token = &token
	}
	for _, option := range options {
		option(&chosen)
	}

	node, err := discover(chosen.url, chosen.token)
	if err != nil {
		return nil, err
	}
	proxy, err := node.proxy()
	if err != nil {
		return nil, err
	}

	header := http.Header{"User-Agent": {"cloche-go"}}
	header.Set("Authorization", "Bearer "+strings.TrimSpace(node.token))
	pool := &transport.Pool{Network: node.network, Address: node.address}
	if node.scheme == "https" {
		host, _, _ := net.SplitHostPort(node.address)
		if pool.TLS, err = trusting(host, chosen.caFile); err != nil {
			return nil, err
		}
	}
	if proxy != nil {
		goThrough(proxy, pool, header)
	}
	return &Client{node.url, node.scheme, node.host, chosen.retries, pool, header.Clone}, nil
}

// goThrough has the proxy pass on each request, or with TLS each connection.
func goThrough(proxy *url.URL, pool *transport.Pool, header http.Header) {
	if pool.TLS == nil {
		pool.IsProxy = true
		authorizeProxy(header, proxy.User)
	} else {
		pool.Tunnel = &transport.Tunnel{Address: pool.Address, Header: http.Header{}}
		authorizeProxy(pool.Tunnel.Header, proxy.User)
	}
	pool.Address = withPort(proxy)
}

func authorizeProxy(header http.Header, user *url.Userinfo) {
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		header.Set("Proxy-Authorization", "Basic "+credentials)
	}
}

// URL returns the node's address, in a form that [WithURL] takes.
func (c *Client) URL() string { return c.url }

// Close closes the idle connections, and keeps none from then on. Calls in progress, streams and
// sandboxes are left alone. The error is always nil.
func (c *Client) Close() error {
	c.pool.Close()
	return nil
}
