package cloche_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"cloche"
)

func refuseAsBusy(w http.ResponseWriter) {
	w.WriteHeader(http.StatusServiceUnavailable)
	io.WriteString(w, `{"error": {"code": "no_capacity", "message": "full", "retryable": true}}`)
}

// refusesOnce answers its second request with the size of that request's body.
func refusesOnce(tries *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		if tries.Add(1) == 1 {
			refuseAsBusy(w)
			return
		}
		fmt.Fprintf(w, `{"size": %d}`, size)
	}
}

func TestARefusedUploadStartsAgainWhereItBegan(t *testing.T) {
	begun := strings.NewReader("skipped 12345")
	must(begun.Seek(8, io.SeekStart))(t)

	for _, source := range []io.Reader{begun, bytes.NewBufferString("12345")} {
		box := mock(t, refusesOnce(new(atomic.Int32)))
		expect(t, must(box.Upload(ctx, "file", source, 0))(t), 5)
	}
}

func TestARefusedUploadThatCannotSeekIsNotRepeated(t *testing.T) {
	var tries atomic.Int32
	source := io.MultiReader(strings.NewReader("12345"))

	expectError(t, errorOf(mock(t, refusesOnce(&tries)).Upload(ctx, "file", source, 0)), cloche.ErrNoCapacity)
	expect(t, tries.Load(), 1)
}

func TestWithoutRetriesNotEvenAGetIsSentTwice(t *testing.T) {
	var tries atomic.Int32
	box := mock(t, func(w http.ResponseWriter, _ *http.Request) {
		if tries.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
		io.WriteString(w, "{}")
	}, cloche.WithRetries(0))

	must(box.Inspect(ctx))(t)
	expectError(t, errorOf(box.Inspect(ctx)), cloche.ErrUnreachable)
	expect(t, tries.Load(), 2)
}

func TestABrokenConnectionEndsACommandWhoseStdinIsBlocked(t *testing.T) {
	box := mock(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		conn.Close()
	})
	silent, writer := io.Pipe()
	defer writer.Close()

	cmd := box.Command(ctx, "cat")
	cmd.Stdin = silent
	expectError(t, cmd.Run(), cloche.ErrUnreachable)
}

func TestASourcesErrorIsNotTakenForTheNodes(t *testing.T) {
	var reads int
	busy := &cloche.Error{Code: cloche.ErrNoCapacity, Retryable: true}
	source := struct {
		io.Reader
		io.Seeker
	}{readerFunc(func([]byte) (int, error) { reads++; return 0, busy }), strings.NewReader("")}

	box := mock(t, func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) })
	expectError(t, errorOf(box.Upload(ctx, "file", source, 0)), busy)
	expect(t, reads, 1)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func TestACreateThatMayHaveHappenedIsNotCalledRetryable(t *testing.T) {
	// On a socket file, nothing else can come to listen once the server has gone.
	path := t.TempDir() + "/s"
	listener := must(net.Listen("unix", path))(t)
	go func() {
		conn, _ := listener.Accept()
		listener.Close()
		conn.Close()
	}()
	own := must(cloche.NewClient(cloche.WithURL("unix:"+path), cloche.WithToken("token")))(t)

	for _, isRetryable := range []bool{false, true} {
		var failure *cloche.Error
		expect(t, errors.As(errorOf(own.CreateSandbox(ctx, cloche.SandboxSpec{})), &failure), true)
		expect(t, failure.Code, cloche.ErrUnreachable)
		expect(t, failure.Retryable, isRetryable)
	}
}
