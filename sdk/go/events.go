package cloche

import (
	"fmt"
	"io"
)

// An event is a line of a command's, an attachment's or a watch's stream. A heartbeat has no field.
type event struct {
	Error *Error `json:"error"`

	Stdout []byte `json:"stdout"`
	Stderr []byte `json:"stderr"`

	Result *CommandResult `json:"result"`

	NextOffset int64        `json:"next_offset"`
	Dropped    int64        `json:"dropped"`
	Process    *ProcessInfo `json:"process"`

	WatchEvent
}

// nextEvent returns the failure that an event reports as its error, and [io.EOF] after the last.
func (s *stream) nextEvent() (event, error) {
	line, err := s.ReadBytes('\n')
	if err != nil {
		return event{}, err
	}

	next, err := decode[event](line)
	if err != nil {
		return event{}, err
	}
	if next.Error != nil || next.Result != nil || next.Process != nil {
		io.Copy(io.Discard, s) // Only the reply's end is left, after which the connection is kept.
	}
	if next.Error != nil {
		return event{}, next.Error
	}
	return next, nil
}

// expectEvent is nextEvent for a stream that must not end yet.
func (s *stream) expectEvent() (event, error) {
	next, err := s.nextEvent()
	return next, notAnEnd(err)
}

// notAnEnd turns [io.EOF] into a failure.
func notAnEnd(err error) error {
	if err == io.EOF {
		return newError(ErrUnreachable, "the node's reply ended early").because(io.ErrUnexpectedEOF)
	}
	return err
}

// writeOutput discards what is meant for a nil writer.
func (e *event) writeOutput(stdout, stderr io.Writer) error {
	if err := writeTo(stdout, e.Stdout); err != nil {
		return err
	}
	return writeTo(stderr, e.Stderr)
}

func writeTo(writer io.Writer, output []byte) error {
	if writer == nil || len(output) == 0 {
		return nil
	}
	if _, err := writer.Write(output); err != nil {
		return fmt.Errorf("cloche: passing on output: %w", err)
	}
	return nil
}
