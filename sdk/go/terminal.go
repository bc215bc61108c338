package cloche

import "context"

// A TerminalSpec asks for a terminal. Without Argv or Line, it runs a shell.
type TerminalSpec struct {
	Argv    []string          `json:"argv,omitzero"`
	Line    string            `json:"command,omitzero"`
	Dir     string            `json:"cwd,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	Rows    int               `json:"rows,omitzero"`    // 24 by default.
	Columns int               `json:"columns,omitzero"` // 80 by default.
}

// A Terminal is a process on a pseudo-terminal. Join it with [Process.Attach], which replays its
// log as bytes, and not as a screen.
type Terminal struct{ *Process }

// OpenTerminal runs a program on a new pseudo-terminal.
func (s *Sandbox) OpenTerminal(ctx context.Context, spec TerminalSpec) (*Terminal, error) {
	process, err := s.start(ctx, "terminals", spec)
	if err != nil {
		return nil, err
	}
	return &Terminal{process}, nil
}

// Terminal returns a handle without asking the node, so of its record only the ID is set.
func (s *Sandbox) Terminal(id string) *Terminal { return &Terminal{s.Process(id)} }

// Resize sets the terminal's size, in characters.
func (t *Terminal) Resize(ctx context.Context, rows, columns int) error {
	size := fields{"rows": &rows, "columns": &columns}
	return t.sandbox.route("terminals", t.ID, "resize").post().body(size).send(ctx)
}
