package cloche

import (
	"context"
	"io"
	"iter"
)

// ChangeType is what happened to a file.
type ChangeType string

// The types of change.
const (
	ChangeCreated  ChangeType = "created"
	ChangeModified ChangeType = "modified"
	ChangeRemoved  ChangeType = "removed"
	ChangeRenamed  ChangeType = "renamed"
	ChangeOverflow ChangeType = "overflow" // Some changes were missed, so list the folder again.

	changeReady ChangeType = "ready"
)

// A WatchEvent is a change that a [Watch] saw. One write may give several.
type WatchEvent struct {
	Type        ChangeType `json:"type"`
	Path        string     `json:"path,omitzero"`     // Absolute.
	OldPath     string     `json:"old_path,omitzero"` // Before a rename.
	IsDirectory bool       `json:"is_directory,omitzero"`
}

// WatchOptions are those of [Sandbox.Watch].
type WatchOptions struct {
	Shallow bool     // Leave out what is in the folder's folders.
	Exclude []string // Globs of files and folders to leave out.
}

// A Watch reports changes under a folder, or to one file. It does not postpone the sandbox's expiry.
//
// One goroutine may read it, and any may close it.
type Watch struct{ events *stream }

// Watch returns once no later change will be missed. Close the watch when done with it.
func (s *Sandbox) Watch(ctx context.Context, path string, options WatchOptions) (*Watch, error) {
	query := fields{"recursive": unless(options.Shallow), "exclude": options.Exclude}
	events, err := s.route("watch").get().query(s.at(path), query).open(ctx)
	if err != nil {
		return nil, err
	}

	for {
		next, err := events.expectEvent()
		if err != nil {
			events.Close()
			return nil, err
		}
		if next.Type == changeReady {
			return &Watch{events}, nil
		}
	}
}

// Events yields changes as they come, until the folder goes or there is an error. After a break,
// another loop goes on from there.
func (w *Watch) Events() iter.Seq2[WatchEvent, error] {
	return func(yield func(WatchEvent, error) bool) {
		for {
			next, err := w.events.nextEvent()
			if err != nil {
				if err != io.EOF {
					yield(WatchEvent{}, err)
				}
				return
			}
			if next.Type != "" && !yield(next.WatchEvent, nil) {
				return
			}
		}
	}
}

// Close ends the watch. A loop that waits for a change gets [ErrCancelled]. The error is always nil.
func (w *Watch) Close() error { return w.events.Close() }
