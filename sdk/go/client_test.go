package cloche_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"cloche"
)

func TestWithoutAnnouncementTheNodeIsAtTheDefaultAddress(t *testing.T) {
	t.Setenv("CLOCHE_URL", "")
	t.Setenv("CLOCHE_DATA_DIR", t.TempDir())
	expect(t, must(cloche.NewClient())(t).URL(), "http://127.0.0.1:7070")
}

func TestOnlyAHostAndAPortMakeAURL(t *testing.T) {
	for _, url := range []string{"unix:", "http://", "ftp://localhost", "http://localhost/v1", "http://a@localhost"} {
		expectError(t, errorOf(cloche.NewClient(cloche.WithURL(url))), cloche.ErrInvalidArgument)
	}
}

// There is one for the process, since net/http reads HTTP_PROXY only once.
var proxy = sync.OnceValue(func() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"version": "%s %s"}`, r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
})

func TestARemoteNodeIsReachedThroughTheProxy(t *testing.T) {
	t.Setenv("HTTP_PROXY", strings.Replace(proxy().URL, "//", "//a:b@", 1))
	t.Setenv("NO_PROXY", "nothing")

	// This is no loopback address, yet a dial to it would end at the proxy too.
	url := strings.Replace(proxy().URL, "127.0.0.1", "0.0.0.0", 1)
	remote := must(cloche.NewClient(cloche.WithURL(url), cloche.WithToken("token")))(t)
	defer remote.Close()

	expect(t, must(remote.Info(ctx))(t).Version, url+"/v1/info Basic YTpi")
}

func TestASandboxsTokenIsNeverWidened(t *testing.T) {
	needNode(t)
	narrow := must(cloche.NewClient(cloche.WithToken(box.Token())))(t)
	defer narrow.Close()
	succeed(t, narrow.Sandbox(box.ID).Command(ctx, "true").Run())
	expectError(t, errorOf(narrow.ListVolumes(ctx)), cloche.ErrPermissionDenied, fs.ErrPermission)

	empty := must(cloche.NewClient(cloche.WithToken(client.Sandbox(box.ID).Token())))(t)
	defer empty.Close()
	expectError(t, errorOf(empty.ListVolumes(ctx)), cloche.ErrUnauthenticated)
}

func TestNoTokenIsPrinted(t *testing.T) {
	needNode(t)
	secret := must(cloche.NewClient(cloche.WithToken(box.Token())))(t)
	values := []any{
		secret, *secret, box, *box, box.Process("1"), *box.Command(ctx, "true"),
		cloche.Fork{Sandboxes: []*cloche.Sandbox{box}}, struct{ hidden cloche.Sandbox }{*box},
	}

	var printed strings.Builder
	for _, value := range values {
		for _, format := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&printed, format, value)
		}
		json.NewEncoder(&printed).Encode(value)
		slog.New(slog.NewJSONHandler(&printed, nil)).Info("", "value", value)
	}

	expect(t, strings.Contains(printed.String(), box.ID), true)
	for _, token := range []string{box.Token(), os.Getenv("CLOCHE_TOKEN")} {
		expect(t, token != "" && strings.Contains(printed.String(), token), false)
	}
}

func TestErrorsMatchTheirCodeAndTheStandardLibrarys(t *testing.T) {
	needNode(t)
	missing := fmt.Errorf("wrapped: %w", errorOf(box.Stat(ctx, "nope")))
	expectError(t, missing, cloche.ErrNotFound, fs.ErrNotExist)
	expect(t, errors.Is(missing, cloche.ErrConflict) || errors.Is(missing, context.Canceled), false)

	brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	late := errorOf(box.Exec(brief, cloche.Command{Line: "sleep 60"}))
	expectError(t, late, cloche.ErrTimeout, context.DeadlineExceeded)
}

func TestWhatCannotBeSentIsInvalid(t *testing.T) {
	needNode(t)
	for _, err := range []error{
		client.Sandbox("").Delete(ctx),
		errorOf(client.Sandbox("").RunPythonCell(ctx, cloche.Cell{Source: "1"})),
		errorOf(client.CallTool(ctx, "node_info", []int{1})),
		errorOf(box.DialContext(ctx, "udp", "localhost:53")),
		errorOf(box.DialContext(ctx, "tcp", "localhost")),
		errorOf(box.PushFolder(ctx, "go.mod", "copy")),
	} {
		expectError(t, err, cloche.ErrInvalidArgument)
	}
}

func TestAnEarlyRefusalOfALargeBodyIsHeard(t *testing.T) {
	needNode(t)
	command := cloche.Command{Line: "true", Stdin: strings.Repeat("x", 5<<20)}
	expectError(t, errorOf(box.Exec(ctx, command)), cloche.ErrTooLarge)
}

func TestOneClientServesManyGoroutines(t *testing.T) {
	needNode(t)
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			for round := range 10 {
				name := strconv.Itoa(100*worker + round)
				writeErr := box.WriteFile(ctx, "/tmp/"+name, []byte(name), 0)
				output, err := box.Command(ctx, "cat", "/tmp/"+name).Output()
				expect(t, errors.Join(writeErr, err), nil)
				expect(t, string(output), name)

				// A call that is cut short must not leave its reply for another.
				brief, cancel := context.WithTimeout(ctx, time.Duration(round)*100*time.Microsecond)
				box.Stat(brief, "/")
				cancel()
			}
		})
	}
	group.Wait()
}
