package cloche

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	defaultURL       = "http://127.0.0.1:7070"
	announcementFile = "node.json"
	tokenFile        = "token"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// A node is where a client sends its calls.
type node struct {
	url              string
	network, address string // To dial.
	scheme, host     string // Of requests.
	isLocal          bool
	token            string
}

// discover fills in a missing URL or token from the data folder.
func discover(nodeURL string, token *string) (found node, err error) {
	if nodeURL == "" {
		if nodeURL, err = announcedURL(); err != nil {
			return node{}, err
		}
	}
	if found, err = parseNodeURL(strings.TrimSpace(nodeURL)); err != nil {
		return node{}, err
	}

	if !found.isLocal {
		announced, _ := announcedURL() // Without an announcement, the node is not this machine's.
		found.isLocal = found.url == announced
	}

	switch {
	case token != nil:
		found.token = *token
	case found.isLocal:
		found.token, err = readDataFile(tokenFile)
	default:
		err = newError(ErrUnauthenticated, "set CLOCHE_TOKEN to the token of the node at %s", found.url)
	}
	return found, err
}

func parseNodeURL(text string) (node, error) {
	if path, ok := strings.CutPrefix(text, "unix:"); ok && path != "" {
		return node{
			url: text, network: "unix", address: path, scheme: "http", host: "localhost", isLocal: true,
		}, nil
	}

	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || defaultPorts[parsed.Scheme] == "" ||
		strings.TrimRight(text, "/") != parsed.Scheme+"://"+parsed.Host {
		return node{}, newError(ErrInvalidArgument,
			"the node's URL %q must be http://HOST:PORT, https://HOST:PORT or unix:PATH", text)
	}

	return node{
		url:     text,
		network: "tcp",
		address: withPort(parsed),
		scheme:  parsed.Scheme,
		host:    parsed.Host,
		isLocal: parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback(),
	}, nil
}

func withPort(place *url.URL) string {
	return net.JoinHostPort(place.Hostname(), cmp.Or(place.Port(), defaultPorts[place.Scheme]))
}

// proxy returns nil if the node is to be dialled directly.
func (n node) proxy() (*url.URL, error) {
	if n.isLocal {
		return nil, nil
	}

	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: n.scheme, Host: n.host}})
	if err != nil || proxy != nil && proxy.Scheme != "http" {
		return nil, newError(ErrInvalidArgument,
			"%s_PROXY must be http://HOST:PORT, unless NO_PROXY lists %s", strings.ToUpper(n.scheme), n.host)
	}
	return proxy, nil
}

func announcedURL() (string, error) {
	text, err := readDataFile(announcementFile)
	if err != nil {
		return "", err
	}

	var announcement struct {
		Endpoints []struct{ Protocol, URL string }
	}
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &announcement); err != nil {
		return "", newError(ErrInvalidArgument,
			"%s in the data folder is damaged: %v", announcementFile, err)
	}
	for _, endpoint := range announcement.Endpoints {
		if endpoint.Protocol == "http" {
			return endpoint.URL, nil
		}
	}
	return defaultURL, nil
}

// readDataFile takes a missing file for an empty one.
func readDataFile(name string) (string, error) {
	folder, err := dataFolder()
	if err != nil {
		return "", err
	}

	content, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", newError(ErrInvalidArgument,
			"%v; set CLOCHE_URL and CLOCHE_TOKEN instead", err).because(err)
	}
	return asMeant(string(content)), nil
}

func variable(name string) string { return asMeant(os.Getenv(name)) }

// asMeant drops what editors put around a text: a byte order mark, spaces and line ends.
func asMeant(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

func dataFolder() (string, error) {
	if folder := variable("CLOCHE_DATA_DIR"); folder != "" {
		return folder, nil
	}
	if folder := variable("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return filepath.Join(folder, "cloche"), nil
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "cloche"), nil
	}
	return "", newError(ErrInvalidArgument, "HOME is not set; set it or CLOCHE_DATA_DIR")
}
