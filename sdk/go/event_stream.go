package cloche

import (
	"context"
	"iter"
	"time"
)

// The values of [SandboxEvent.Type]. A newer node may send others.
const (
	EventCreated    = "created"
	EventHibernated = "hibernated"
	EventArchived   = "archived"
	EventMoved      = "moved"
	EventWoken      = "woken"
	EventDeleted    = "deleted"
	EventExpired    = "expired"
	EventLost       = "lost"
)

// A SandboxEvent is a step in a sandbox's life.
type SandboxEvent struct {
	Type    string      `json:"type"`
	Sandbox SandboxInfo `json:"sandbox"`
	Time    time.Time   `json:"time,omitzero"`

	// Ran is how long the sandbox's machine had run, if this has ended it.
	Ran time.Duration `json:"ran_seconds,omitzero" unit:"seconds"`
}

// An EventStream reports the lives of sandboxes. One goroutine may read it, and any may close it.
type EventStream struct{ lines *stream }

// FollowEvents follows the sandboxes that the token can see, on every node. It returns once no
// later event will be missed. Close the stream when done with it.
func (c *Client) FollowEvents(ctx context.Context) (*EventStream, error) {
	lines, err := c.route("events").get().open(ctx)
	if err != nil {
		return nil, err
	}

	events := &EventStream{lines}
	if _, err := events.next(); err != nil {
		lines.Close()
		return nil, err
	}
	return events, nil
}

// Events yields events as they come, and ends only with an error. After a break, another loop goes
// on from there.
func (s *EventStream) Events() iter.Seq2[SandboxEvent, error] {
	return func(yield func(SandboxEvent, error) bool) {
		for {
			next, err := s.next()
			if err != nil {
				yield(SandboxEvent{}, err)
				return
			}
			if next.Type != "" && !yield(next, nil) {
				return
			}
		}
	}
}

// next returns an event without a type for a heartbeat.
func (s *EventStream) next() (SandboxEvent, error) {
	line, err := s.lines.ReadBytes('\n')
	if err != nil {
		return SandboxEvent{}, notAnEnd(err)
	}
	if last, _ := decode[struct{ Error *Error }](line); last.Error != nil {
		return SandboxEvent{}, last.Error
	}
	return decode[SandboxEvent](line)
}

// Close ends the stream. A loop that waits for an event gets [ErrCancelled]. The error is always nil.
func (s *EventStream) Close() error { return s.lines.Close() }
