package cloche

import (
	"bytes"
	"context"
	"io"
)

// AttachOptions are those of [Process.Attach].
type AttachOptions struct {
	Offset   int64 // Where to start, in bytes of stdout and stderr together.
	NoFollow bool  // End where the log stands now, and not with the process.

	// HangUpOnClose sends the process SIGHUP and closes its input when the attachment ends. It is
	// forgotten once all that it started has ended.
	HangUpOnClose bool
}

// An Attachment is an [io.ReadWriteCloser] on a process or a terminal: it reads the exact output,
// and writes input. A reader that lags holds the process up, and so misses nothing.
//
// One goroutine may read while another writes, and any may close it.
type Attachment struct {
	// Dropped is how many bytes after the options' Offset had already left the log.
	Dropped int64

	process *Process
	events  *stream
	ctx     context.Context
	cancel  context.CancelFunc

	unread event // Its output has been received, and not yet delivered.
	offset int64 // Of the end of that.
	err    error // Why there are no more events. It is io.EOF once unread has the process.
}

// Attach follows the process's output, from the log on. Close the attachment when done with it.
func (p *Process) Attach(ctx context.Context, options AttachOptions) (*Attachment, error) {
	ctx, cancel := context.WithCancel(ctx)
	events, err := p.route("attach").get().query(fields{
		"offset":           options.Offset,
		"follow":           unless(options.NoFollow),
		"hang_up_on_close": options.HangUpOnClose,
	}).open(ctx)
	if err != nil {
		cancel()
		return nil, err
	}

	attachment := &Attachment{process: p, events: events, ctx: ctx, cancel: cancel}
	if attachment.receive(); attachment.err != nil && attachment.err != io.EOF {
		attachment.Close()
		return nil, attachment.err
	}
	attachment.Dropped = attachment.unread.Dropped
	return attachment, nil
}

func (a *Attachment) receive() {
	a.unread, a.err = a.events.expectEvent()
	a.offset = max(a.offset, a.unread.NextOffset)
	if a.unread.Process != nil {
		a.err = io.EOF
	}
}

// Read reads stdout and stderr as one stream, which ends with the process.
func (a *Attachment) Read(buffer []byte) (int, error) {
	for {
		for _, output := range []*[]byte{&a.unread.Stdout, &a.unread.Stderr} {
			if len(*output) > 0 {
				n := copy(buffer, *output)
				*output = (*output)[n:]
				return n, nil
			}
		}
		if a.err != nil {
			return 0, a.err
		}
		a.receive()
	}
}

// Copy passes on the rest of the output, each stream to its own writer, and then returns the
// process's record. The output for a nil writer is discarded.
func (a *Attachment) Copy(stdout, stderr io.Writer) (ProcessInfo, error) {
	for {
		if err := a.unread.writeOutput(stdout, stderr); err != nil {
			return ProcessInfo{}, err
		}
		a.unread.Stdout, a.unread.Stderr = nil, nil

		switch a.err {
		case nil:
			a.receive()
		case io.EOF:
			return *a.unread.Process, nil
		default:
			return ProcessInfo{}, a.err
		}
	}
}

// Offset returns where to attach again to get what has not been read. It counts as reading, so it
// must not overlap with Read or Copy.
func (a *Attachment) Offset() int64 {
	return a.offset - int64(len(a.unread.Stdout)+len(a.unread.Stderr))
}

// Write sends input to the process, in a request of its own.
func (a *Attachment) Write(input []byte) (int, error) {
	if _, err := a.process.WriteInput(a.ctx, bytes.NewReader(input), InputOptions{}); err != nil {
		return 0, err
	}
	return len(input), nil
}

// Close detaches, and interrupts any read or write. The error is always nil.
func (a *Attachment) Close() error {
	a.cancel()
	return a.events.Close()
}
