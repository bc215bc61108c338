package cloche

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"cloche/internal/transport"
)

const maxRefusalBytes = 1 << 20

// A reply is the body of a response, with errors in this package's terms.
type reply struct {
	ctx    context.Context
	client *Client
	raw    *transport.Reply
	closed atomic.Bool
}

func (r *reply) Read(buffer []byte) (int, error) {
	n, err := r.raw.Read(buffer)
	switch {
	case err == nil, err == io.EOF:
		return n, err
	case r.closed.Load():
		return n, newError(ErrCancelled, "the stream was closed")
	}
	return n, r.client.explain(r.ctx, err)
}

func (r *reply) Close() error {
	r.closed.Store(true)
	r.raw.Close()
	return nil
}

// explain tells why an exchange ended early.
func (c *Client) explain(ctx context.Context, err error) error {
	if interrupted := interruption(ctx); interrupted != nil {
		return interrupted
	}
	if source, ok := err.(*transport.SourceError); ok {
		return fmt.Errorf("cloche: reading what to send: %w", source.Err)
	}
	return newError(ErrUnreachable, "the connection to %s broke: %v", c.url, err).because(err)
}

// refusal returns the error that the response stands for, if any.
func (r *reply) refusal() error {
	status := r.raw.Status
	if status < http.StatusMultipleChoices {
		return nil
	}

	text, err := io.ReadAll(io.LimitReader(r, maxRefusalBytes))
	if err != nil {
		return err
	}

	var body struct{ Error Error }
	if json.Unmarshal(text, &body) != nil || body.Error.Code == "" {
		return newError(ErrInternal,
			"%s answered with status %d, and not as a node does: %.200q", r.client.url, status, text)
	}
	if wait, err := strconv.ParseUint(r.raw.Header.Get("Retry-After"), 10, 32); err == nil {
		body.Error.RetryAfter = time.Duration(wait) * time.Second
	}
	return &body.Error
}

func decode[T any](text []byte) (value T, err error) {
	if err := json.Unmarshal(text, &value); err != nil {
		return value, malformed(err)
	}
	return value, nil
}

func (c *call) bytes(ctx context.Context) (content []byte, err error) {
	err = c.perform(ctx, func(body *reply) (err error) {
		content, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return content, nil
}

// send makes a call whose reply says nothing more.
func (c *call) send(ctx context.Context) error {
	_, err := c.bytes(ctx)
	return err
}

// fetch makes a call whose reply is a T.
func fetch[T any](ctx context.Context, c *call) (value T, err error) {
	text, err := c.bytes(ctx)
	if err != nil {
		return value, err
	}
	return decode[T](text)
}

// A page is all of a list, or a part of it.
type page[T any] struct {
	items []T
	next  string
	gap   error // An ErrIncomplete, or nil.
}

// fetchPage makes a call whose reply has a list under name.
func fetchPage[T any](ctx context.Context, c *call, name string) (found page[T], err error) {
	members, err := fetch[map[string]json.RawMessage](ctx, c)
	if err != nil {
		return found, err
	}

	var gap string
	for key, into := range map[string]any{name: &found.items, "next_cursor": &found.next, "incomplete": &gap} {
		if text, ok := members[key]; ok {
			if err := json.Unmarshal(text, into); err != nil {
				return page[T]{}, malformed(err)
			}
		}
	}
	if gap != "" {
		found.gap = newError(ErrIncomplete, "the reply is incomplete: %s", gap)
	}
	return found, nil
}

func fetchList[T any](ctx context.Context, c *call, name string) ([]T, error) {
	found, err := fetchPage[T](ctx, c, name)
	return found.items, cmp.Or(err, found.gap)
}

// fetchPages asks for each page when the loop comes to it. An error is the last thing it yields.
func fetchPages[T any](ctx context.Context, from route, query fields, name string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		var gap error
		for cursor := ""; ; {
			found, err := fetchPage[T](ctx, from.get().query(query, fields{"cursor": cursor}), name)
			if err != nil {
				yield(none, err)
				return
			}
			for _, item := range found.items {
				if !yield(item, nil) {
					return
				}
			}
			gap = cmp.Or(gap, found.gap)
			if cursor = found.next; cursor == "" {
				break
			}
		}
		if gap != nil {
			yield(none, gap)
		}
	}
}

// A stream is a reply that the caller reads bit by bit, and must close.
type stream struct {
	*bufio.Reader
	io.Closer
}

// open returns once there is something to read, since until then the call can still be repeated.
func (c *call) open(ctx context.Context) (*stream, error) {
	var opened *stream
	err := c.perform(ctx, func(body *reply) error {
		reader := bufio.NewReader(body)
		if _, err := reader.Peek(1); err != nil && err != io.EOF {
			return err
		}
		opened = &stream{reader, body}
		return nil
	})
	return opened, err
}

// download is open for an exported method, whose failure must not be a nil pointer in an interface.
func (c *call) download(ctx context.Context) (io.ReadCloser, error) {
	opened, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	return opened, nil
}
