package cloche_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"cloche"
)

// BenchmarkExec times exec of true through the SDK and with bare net/http, in turns, so that both
// meet the same machine. It needs a node on TCP.
func BenchmarkExec(b *testing.B) {
	needNode(b)
	bare := &http.Client{Transport: &http.Transport{}}
	defer bare.CloseIdleConnections()
	url := strings.TrimRight(client.URL(), "/") + "/v1/sandboxes/" + box.ID + "/exec"

	// Both ways use the sandbox's token, which unlike the client's can be had.
	own := must(cloche.NewClient(cloche.WithToken(box.Token())))(b)
	defer own.Close()
	handle := own.Sandbox(box.ID)

	ways := []func() string{
		func() string {
			return string(must(handle.Exec(ctx, cloche.Command{Argv: []string{"true"}}))(b).Outcome)
		},
		func() string {
			request := must(http.NewRequest("POST", url, strings.NewReader(`{"argv":["true"]}`)))(b)
			request.Header.Set("Authorization", "Bearer "+box.Token())
			response := must(bare.Do(request))(b)
			defer response.Body.Close()

			var result struct{ Outcome string }
			succeed(b, json.Unmarshal(must(io.ReadAll(response.Body))(b), &result))
			return result.Outcome
		},
	}

	var times [2][]time.Duration
	for round := 0; b.Loop(); round++ {
		for _, way := range []int{round % 2, 1 - round%2} {
			start := time.Now()
			if outcome := ways[way](); outcome != "exited" {
				b.Fatalf("the outcome is %q", outcome)
			}
			times[way] = append(times[way], time.Since(start))
		}
	}

	sdk, plain := medianMicroseconds(times[0]), medianMicroseconds(times[1])
	b.ReportMetric(0, "ns/op") // This hides the sum of the two.
	b.ReportMetric(sdk, "sdk-median-µs")
	b.ReportMetric(plain, "bare-median-µs")
	b.ReportMetric(sdk/plain, "ratio")
}

func medianMicroseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}
