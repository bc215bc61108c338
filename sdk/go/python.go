package cloche

import (
	"context"
	"time"
)

// A Script is a Python program to run in a sandbox of its own.
type Script struct {
	Source string `json:"script"`

	// Dependencies are requirements such as "requests>=2.28". One overrides that of the same name
	// in the source's PEP 723 block.
	Dependencies []string `json:"dependencies,omitzero"`

	// Timeout does not count installing. The node has a default and a maximum.
	Timeout time.Duration `json:"timeout_seconds,omitzero" unit:"seconds"`
}

// A ScriptResult is the result of [Client.ExecutePython].
type ScriptResult struct {
	Outcome   Outcome       `json:"outcome"`
	ExitCode  int           `json:"exit_code"`
	Stdout    string        `json:"stdout"`
	Stderr    string        `json:"stderr"`
	Truncated bool          `json:"truncated"`
	TimedOut  bool          `json:"timed_out"`
	Duration  time.Duration `json:"duration_ms" unit:"milliseconds"`
	Files     []OutputFile  `json:"files,omitzero"`
	Notes     []string      `json:"notes,omitzero"` // What went wrong, and what to do about it.
	Content   []Content     `json:"-"`              // The text for a model, then images and files.
}

// An OutputFile is one that code has left in its output folder, /work/out.
type OutputFile struct {
	Name     string `json:"name"` // Its path under that folder.
	Size     int64  `json:"size"`
	Returned bool   `json:"returned"`          // The result's Content holds it.
	SavedTo  string `json:"saved_to,omitzero"` // Where the node has put it, if anywhere.
}

// ExecutePython runs a script in a sandbox that nothing has used, and deletes that afterwards. A
// script that fails or times out is no error: see the result.
func (c *Client) ExecutePython(ctx context.Context, script Script) (ScriptResult, error) {
	result, content, err := callTyped[ScriptResult](ctx, c, "execute_python", script)
	result.Content = content
	return result, err
}

// A Validation is the result of [Client.ValidateScript].
type Validation struct {
	Valid          bool     `json:"valid"`
	Reason         string   `json:"reason,omitzero"` // If it is not.
	RequiresPython string   `json:"requires_python,omitzero"`
	Dependencies   []string `json:"dependencies,omitzero"` // Merged and normalised.
	Warnings       []string `json:"warnings,omitzero"`
}

// ValidateScript checks a script's syntax, metadata and requirements. It neither runs the script
// nor looks its packages up.
func (c *Client) ValidateScript(ctx context.Context, script Script) (Validation, error) {
	script.Timeout = 0 // The tool takes none.
	validation, _, err := callTyped[Validation](ctx, c, "validate_script", script)
	return validation, err
}

// EnvironmentReport is what scripts really get.
type EnvironmentReport struct {
	PythonVersion    string     `json:"python_version"`
	InstalledPythons []string   `json:"installed_pythons,omitzero"` // uv may be able to fetch others.
	UV               string     `json:"uv"`
	Platform         string     `json:"platform"`
	Backend          string     `json:"backend"`
	Isolation        Isolation  `json:"isolation"`
	Image            string     `json:"image"`
	CPUs             int        `json:"cpus"`
	MemoryMB         int        `json:"memory_mb"`
	DiskMB           int        `json:"disk_mb"`
	Unenforced       []string   `json:"unenforced,omitzero"` // Limits that this host cannot apply.
	Egress           Egress     `json:"egress"`
	Limits           ToolLimits `json:"limits"`
}

// ToolLimits are the operator's bounds on tools.
type ToolLimits struct {
	DefaultTimeout time.Duration `json:"default_timeout_seconds" unit:"seconds"`
	MaxTimeout     time.Duration `json:"max_timeout_seconds" unit:"seconds"`
	MaxOutputBytes int           `json:"max_output_bytes"` // Of each stream.
}

// CheckEnvironment reports the versions, isolation, network and limits of scripts.
func (c *Client) CheckEnvironment(ctx context.Context) (EnvironmentReport, error) {
	environment, _, err := callTyped[EnvironmentReport](ctx, c, "check_environment")
	return environment, err
}
