package cloche

import (
	"context"
	"time"
)

// A Cell is Python code for an interpreter that lasts, as in a notebook.
type Cell struct {
	Source       string   `json:"code"`
	Dependencies []string `json:"dependencies,omitzero"` // They stay for later cells.

	// Timeout raises KeyboardInterrupt, and keeps the variables. The node has a default and a maximum.
	Timeout time.Duration `json:"timeout_seconds,omitzero" unit:"seconds"`
}

// A CellResult is the result of [Sandbox.RunPythonCell].
type CellResult struct {
	SandboxID string        `json:"sandbox_id"`
	Stdout    string        `json:"stdout"`
	Stderr    string        `json:"stderr"`
	Truncated bool          `json:"truncated"`
	Result    *Display      `json:"result,omitzero"`   // The last expression, unless that is None.
	Displays  []Display     `json:"displays,omitzero"` // Figures, and what display() was given.
	Exception *Exception    `json:"exception,omitzero"`
	TimedOut  bool          `json:"timed_out"`
	StateLost bool          `json:"state_lost"` // The variables of earlier cells are gone.
	Duration  time.Duration `json:"duration_ms" unit:"milliseconds"`
	Files     []OutputFile  `json:"files,omitzero"`
	Notes     []string      `json:"notes,omitzero"` // What went wrong, and what to do about it.
	Content   []Content     `json:"-"`              // The text for a model, then images and files.
}

// A Display holds the forms in which a value can be shown.
type Display struct {
	Text     string `json:"text"`
	HTML     string `json:"html,omitzero"`
	Markdown string `json:"markdown,omitzero"`
	HasImage bool   `json:"has_image"` // The result's Content holds it as an image.
}

// An Exception is one that a cell did not catch.
type Exception struct {
	Name      string  `json:"name"`
	Message   string  `json:"message"`
	Traceback []Frame `json:"traceback"` // The innermost is last.
}

// A Frame is a step of a traceback.
type Frame struct {
	File     string `json:"file"` // A path, or "<cell N>".
	Line     int    `json:"line"`
	Function string `json:"function"`
	Source   string `json:"source"`
}

// RunPythonCell runs a cell in the sandbox's interpreter, whose variables and imports last from one
// cell to the next. Cells take turns. An exception or a timeout is no error: see the result.
func (s *Sandbox) RunPythonCell(ctx context.Context, cell Cell) (CellResult, error) {
	if s.ID == "" { // The node would make a sandbox.
		return CellResult{}, newError(ErrInvalidArgument, "the sandbox's id is empty")
	}

	place := fields{"sandbox_id": s.ID}
	result, content, err := callTyped[CellResult](ctx, s.client, "run_python_cell", cell, place)
	result.Content = content
	return result, err
}
