package cloche_test

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"cloche"
)

// tlsMock answers /healthz, and counts its connections.
func tlsMock(t *testing.T) (server *httptest.Server, caFile string, accepted *atomic.Int32) {
	t.Helper()
	server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "ok"}`)
	}))
	accepted = new(atomic.Int32)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			accepted.Add(1)
		}
	}
	server.StartTLS()
	t.Cleanup(server.Close)

	caFile = filepath.Join(t.TempDir(), "authority.pem")
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	succeed(t, os.WriteFile(caFile, pem.EncodeToMemory(certificate), 0o600))
	return server, caFile, accepted
}

func TestTheCAFileOptionGoesFirstAndTLSConnectionsAreKept(t *testing.T) {
	server, caFile, accepted := tlsMock(t)
	t.Setenv("CLOCHE_CA_FILE", "/nonexistent")
	own := must(cloche.NewClient(cloche.WithURL(server.URL), cloche.WithToken("token"),
		cloche.WithCAFile(caFile), cloche.WithRetries(0)))(t)
	defer own.Close()

	must(own.Health(ctx))(t)
	must(own.Health(ctx))(t)
	expect(t, accepted.Load(), 1)

	server.CloseClientConnections()
	must(own.Health(ctx))(t)
	expect(t, accepted.Load(), 2)
}

func TestAnUntrustedCertificateIsNotTriedAgain(t *testing.T) {
	server, _, accepted := tlsMock(t)
	t.Setenv("CLOCHE_CA_FILE", "")
	own := must(cloche.NewClient(cloche.WithURL(server.URL), cloche.WithToken("token")))(t)
	defer own.Close()

	err := errorOf(own.Health(ctx))
	expectError(t, err, cloche.ErrUnreachable)
	expect(t, errors.As(err, new(*tls.CertificateVerificationError)), true)
	expect(t, accepted.Load(), 1)
}
