package cloche

import (
	"context"
	"time"
)

// A SessionSpec asks for a session.
type SessionSpec struct {
	Dir string            `json:"cwd,omitzero"`
	Env map[string]string `json:"env,omitzero"`
}

// A Session is a shell that keeps its folder, variables and functions from one command to the next.
type Session struct{ *Process }

// OpenSession starts a shell.
func (s *Sandbox) OpenSession(ctx context.Context, spec SessionSpec) (*Session, error) {
	process, err := s.start(ctx, "sessions", spec)
	if err != nil {
		return nil, err
	}
	return &Session{process}, nil
}

// Session returns a handle without asking the node, so of its record only the ID is set.
func (s *Sandbox) Session(id string) *Session { return &Session{s.Process(id)} }

// A SessionCommand is one or more lines for a session's shell. Their stdin is empty.
type SessionCommand struct {
	Line string `json:"command"`

	// Timeout includes the wait for an earlier command. The session outlives it.
	Timeout time.Duration `json:"timeout_seconds,omitzero" unit:"seconds"`
}

// A SessionResult is like a [CommandResult].
type SessionResult struct {
	Outcome      Outcome       `json:"outcome"`
	ExitCode     int           `json:"exit_code"`
	Stdout       string        `json:"stdout"`
	Stderr       string        `json:"stderr"`
	Truncated    bool          `json:"truncated"`
	Duration     time.Duration `json:"duration_ms" unit:"milliseconds"`
	SessionEnded bool          `json:"session_ended"` // The shell ended, as it does on "exit".
}

// Exec runs a command once those before it have ended. One that fails or times out is no error.
func (s *Session) Exec(ctx context.Context, command SessionCommand) (SessionResult, error) {
	return fetch[SessionResult](ctx, s.sandbox.route("sessions", s.ID, "exec").post().body(command))
}

// Remove kills the shell and all that it started.
func (s *Session) Remove(ctx context.Context) error {
	return s.sandbox.route("sessions", s.ID).delete().send(ctx)
}
