package cloche

import (
	"context"
	"time"
)

// A Command is a program to run. Give either Argv or Line. Its strings must be UTF-8.
type Command struct {
	Argv    []string          `json:"argv,omitzero"`
	Line    string            `json:"command,omitzero"` // For bash, or sh if the image has no bash.
	Dir     string            `json:"cwd,omitzero"`
	Env     map[string]string `json:"env,omitzero"` // Laid over the sandbox's variables.
	Stdin   string            `json:"stdin,omitzero"`
	Timeout time.Duration     `json:"timeout_seconds,omitzero" unit:"seconds"` // None by default.

	// CloseStdin gives a background process an empty stdin, where it would have an open one.
	CloseStdin bool `json:"-"`
}

// An Outcome is how a command ended.
type Outcome string

// The outcomes of a command, and their exit codes.
const (
	OutcomeExited      Outcome = "exited"        // Its own; 127 if not found, 126 if it cannot run.
	OutcomeSignaled    Outcome = "signaled"      // 128 + the signal.
	OutcomeTimedOut    Outcome = "timed_out"     // 124.
	OutcomeOutOfMemory Outcome = "out_of_memory" // 137.
)

// A CommandResult is how a command ended, and its output as text, with invalid UTF-8 replaced.
type CommandResult struct {
	Outcome   Outcome       `json:"outcome"`
	ExitCode  int           `json:"exit_code"`
	Stdout    string        `json:"stdout"`
	Stderr    string        `json:"stderr"`
	Truncated bool          `json:"truncated"` // A stream of over 1 MiB has lost its middle.
	Duration  time.Duration `json:"duration_ms" unit:"milliseconds"`
}

// Exec runs a command, and returns when its first process ends. A command that fails or times out
// is no error: see the result. For exact bytes and for streams, use [Sandbox.Command].
func (s *Sandbox) Exec(ctx context.Context, command Command) (CommandResult, error) {
	return fetch[CommandResult](ctx, s.route("exec").post().body(command, s.asUser()))
}
