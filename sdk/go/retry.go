package cloche

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"cloche/internal/transport"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// perform sends a call and gives a successful reply to accept, which must finish or keep it. It
// tries again only where that cannot do the work twice. That includes a connection that breaks
// under accept, which must therefore hand nothing to the caller before it returns.
func (c *call) perform(ctx context.Context, accept func(*reply) error) error {
	request, err := c.request()
	if err != nil {
		return err
	}

	mayHaveActed := false
	for retries, pause := 0, firstPause; ; retries, pause = retries+1, min(2*pause, longestPause) {
		wasSent, err := c.client.try(ctx, request, accept)

		// Not errors.As: an upload's source may have failed with the Error of another call.
		failure, ok := err.(*Error)
		if !ok {
			return err
		}
		if c.isDeletion && mayHaveActed && failure.Code == ErrNotFound {
			return nil
		}

		broke := wasSent && failure.Code == ErrUnreachable
		mayHaveActed = mayHaveActed || broke
		isSafe := failure.Retryable || broke && c.isIdempotent
		if !isSafe || retries >= c.client.retries {
			if mayHaveActed && !wasSent && c.method != http.MethodGet {
				failure.Retryable = false // The caller's repeat would not be known for one.
			}
			return failure
		}
		if wasSent && request.Upload != nil && !request.Upload.Rewind() {
			return failure
		}

		select {
		case <-time.After(cmp.Or(failure.RetryAfter, pause)):
		case <-ctx.Done():
			return interruption(ctx)
		}
	}
}

func (c *Client) try(
	ctx context.Context, request *transport.Request, accept func(*reply) error,
) (wasSent bool, err error) {
	conn, err := c.pool.Get(ctx)
	if err != nil {
		return false, cmp.Or(interruption(ctx), c.failedHandshake(err), c.noConnection(err))
	}

	raw, err := conn.Exchange(ctx, request)
	if err != nil {
		return true, c.explain(ctx, err)
	}

	answer := &reply{ctx: ctx, client: c, raw: raw}
	if err = answer.refusal(); err == nil {
		err = accept(answer)
	}
	if err != nil {
		answer.Close()
	}
	return true, err
}

func (c *Client) noConnection(cause error) error {
	failure := newError(ErrUnreachable,
		"no node answers at %s (%v); start one with `cloche serve`, or set CLOCHE_URL", c.url, cause)
	failure.Retryable = true
	return failure.because(cause)
}
