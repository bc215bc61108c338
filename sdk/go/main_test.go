package cloche_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"cloche"
)

const (
	noNode   = "it needs a node: set CLOCHE_URL, or run tests/run system tests/system/sdk_go"
	patience = 30 * time.Second // Only a failing test waits this long.
)

// The tests and the examples share these. Without a node, client and box are nil.
var (
	ctx    = context.Background()
	client *cloche.Client
	box    *cloche.Sandbox
)

func TestMain(m *testing.M) {
	flag.Parse()
	if os.Getenv("CLOCHE_URL") == "" {
		fmt.Println("skipping each example, since", noNode)
		flag.Set("test.skip", "^Example") // An example cannot skip itself.
		os.Exit(m.Run())
	}

	var err error
	if client, err = cloche.NewClient(); err != nil {
		log.Fatal(err)
	}
	if box, err = client.CreateSandbox(ctx, cloche.SandboxSpec{}); err != nil {
		log.Fatal(err)
	}

	status := m.Run()
	if err := box.Delete(ctx); err != nil {
		log.Fatal(err)
	}
	if !eventually(func() bool { return leakedGoroutine() == "" }) {
		log.Fatalf("a goroutine has outlived its call:\n%s", leakedGoroutine())
	}
	os.Exit(status)
}

var startedBySDK = regexp.MustCompile(`created by cloche[./]`)

func leakedGoroutine() string {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if startedBySDK.MatchString(stack) {
			return stack
		}
	}
	return ""
}

func needNode(t testing.TB) {
	t.Helper()
	if client == nil {
		t.Skip(noNode)
	}
}

func newSandbox(t *testing.T, spec cloche.SandboxSpec) *cloche.Sandbox {
	t.Helper()
	needNode(t)
	own := must(client.CreateSandbox(ctx, spec))(t)
	t.Cleanup(func() { own.Delete(ctx) })
	return own
}

// mock gives a sandbox whose node is handler, for what a real node cannot be made to do.
func mock(t *testing.T, handler http.HandlerFunc, options ...cloche.Option) *cloche.Sandbox {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)

	options = append(options, cloche.WithURL(server.URL), cloche.WithToken("token"))
	own := must(cloche.NewClient(options...))(t)
	t.Cleanup(func() { own.Close() })
	return own.Sandbox("box")
}

// listen starts a Python program that prints a line once it listens.
func listen(t *testing.T, program string) {
	t.Helper()
	needNode(t)
	command := cloche.Command{Argv: []string{"python3", "-uc", program}}
	server := must(box.StartProcess(ctx, command))(t)
	t.Cleanup(func() { server.Remove(ctx) })

	output := must(server.Attach(ctx, cloche.AttachOptions{}))(t)
	defer output.Close()
	must(output.Read(make([]byte, 1)))(t)
}

func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		succeed(t, err)
		return value
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func expectError(t *testing.T, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Errorf("got %v, want %v", err, target)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
