package cloche_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"

	"cloche"
)

func TestTheLimitOfARefusal(t *testing.T) {
	for size, want := range map[int]error{1 << 20: cloche.ErrNotFound, 1<<20 + 1: cloche.ErrInternal} {
		box := mock(t, func(w http.ResponseWriter, _ *http.Request) {
			const refusal = `{"error": {"code": "not_found", "message": "gone"}}`
			w.WriteHeader(http.StatusNotFound)
			w.Write(append(bytes.Repeat([]byte(" "), size-len(refusal)), refusal...))
		})
		expectError(t, errorOf(box.Inspect(ctx)), want)
	}
}

func TestTheLimitOfKeptStderr(t *testing.T) {
	needNode(t)
	for size, first := range map[int]byte{64 << 10: '!', 64<<10 + 1: 0} {
		line := fmt.Sprintf("exec >&2; printf !; head -c %d /dev/zero; exit 1", size-1)
		stderr := exitOf(t, errorOf(box.Shell(ctx, line).Output())).Stderr
		expect(t, len(stderr), 64<<10)
		expect(t, stderr[0], first)
	}
}

// The server answers when all of a round have come, so that each needs a connection of its own.
func TestTheLimitOfIdleConnections(t *testing.T) {
	for count, connections := range map[int]int{64: 64, 65: 66} {
		arrivals, release := make(chan string), make(chan bool)
		box := mock(t, func(w http.ResponseWriter, r *http.Request) {
			arrivals <- r.RemoteAddr
			<-release
			io.WriteString(w, "{}")
		})

		peers := map[string]bool{}
		for range 2 {
			failures := make(chan error)
			for range count {
				go func() { failures <- errorOf(box.Inspect(ctx)) }()
			}
			for range count {
				peers[<-arrivals] = true
			}
			for range count {
				release <- true
				succeed(t, <-failures)
			}
		}
		expect(t, len(peers), connections)
	}
}
