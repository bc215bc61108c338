package cloche

import (
	"context"
	"io"
	"time"
)

// ProcessKind tells a plain process from a terminal's or a session's.
type ProcessKind string

// The kinds of process.
const (
	KindProcess  ProcessKind = "process"
	KindTerminal ProcessKind = "terminal"
	KindSession  ProcessKind = "session"
)

// ProcessState tells whether a process has ended.
type ProcessState string

// The states of a process.
const (
	ProcessRunning ProcessState = "running"
	ProcessEnded   ProcessState = "ended"
)

// ProcessInfo is a sandbox's record of a process.
type ProcessInfo struct {
	ID        string       `json:"id"`
	Kind      ProcessKind  `json:"kind"`
	State     ProcessState `json:"state"`
	PID       int          `json:"pid"`           // As the sandbox sees it.
	Command   string       `json:"command"`       // Its first KiB, for people to read.
	Note      string       `json:"note,omitzero"` // What a transport has kept with it.
	StartedAt time.Time    `json:"started_at"`

	// These are set once it has ended.
	Outcome  Outcome       `json:"outcome,omitzero"`
	ExitCode int           `json:"exit_code,omitzero"`
	Duration time.Duration `json:"duration_ms,omitzero" unit:"milliseconds"`
}

// A Process is a handle on a command in the background, with its record as that was when the handle
// was made. The process outlives the client, and a restart of the node.
type Process struct {
	ProcessInfo

	sandbox *Sandbox
}

// StartProcess starts a command in the background. Its stdin stays open for [Process.WriteInput],
// unless the command has a Stdin or CloseStdin.
func (s *Sandbox) StartProcess(ctx context.Context, command Command) (*Process, error) {
	if command.CloseStdin && command.Stdin == "" {
		return s.start(ctx, "processes", command, fields{"stdin": new(string)})
	}
	return s.start(ctx, "processes", command)
}

func (s *Sandbox) start(ctx context.Context, collection string, spec ...any) (*Process, error) {
	info, err := fetch[ProcessInfo](ctx, s.route(collection).post().body(append(spec, s.asUser())...))
	if err != nil {
		return nil, err
	}
	return &Process{info, s}, nil
}

// Process returns a handle without asking the node, so of its record only the ID is set.
func (s *Sandbox) Process(id string) *Process {
	return &Process{ProcessInfo{ID: id}, s}
}

// ListProcesses returns the processes of a kind, or of every kind if that is empty, oldest first.
func (s *Sandbox) ListProcesses(ctx context.Context, kind ProcessKind) ([]*Process, error) {
	call := s.route("processes").get().query(fields{"kind": kind})
	infos, err := fetchList[ProcessInfo](ctx, call, "processes")
	if err != nil {
		return nil, err
	}

	processes := make([]*Process, len(infos))
	for i, info := range infos {
		processes[i] = &Process{info, s}
	}
	return processes, nil
}

func (p *Process) route(segments ...string) route {
	return p.sandbox.route("processes", p.ID).to(segments...)
}

// Inspect returns the present record.
func (p *Process) Inspect(ctx context.Context) (ProcessInfo, error) {
	return fetch[ProcessInfo](ctx, p.route().get())
}

// Wait returns the record once the process has ended, however it did. If ctx ends first, the
// process runs on.
func (p *Process) Wait(ctx context.Context) (ProcessInfo, error) {
	attachment, err := p.Attach(ctx, AttachOptions{})
	if err != nil {
		return ProcessInfo{}, err
	}
	defer attachment.Close()
	return attachment.Copy(nil, nil)
}

// Signal sends the process group a signal, by name or number, or "TERM" if that is empty. "KILL"
// reaches all that the process started, and has taken effect on return.
func (p *Process) Signal(ctx context.Context, signal string) (ProcessInfo, error) {
	return fetch[ProcessInfo](ctx, p.route("signal").post().body(fields{"signal": signal}))
}

// Remove kills the process and all that it started, and forgets it and its log.
func (p *Process) Remove(ctx context.Context) error {
	return p.route().delete().send(ctx)
}

// A Log is a process's output so far as text, with invalid UTF-8 replaced.
type Log struct {
	Stdout     string      `json:"stdout"`
	Stderr     string      `json:"stderr"`
	NextOffset int64       `json:"next_offset"` // Where to read from to get what follows.
	Dropped    int64       `json:"dropped"`     // How many bytes had already left the log.
	Process    ProcessInfo `json:"process"`
}

// ReadLog returns the output from offset, which counts the bytes of stdout and stderr together. The
// log holds about the last 1 MiB.
func (p *Process) ReadLog(ctx context.Context, offset int64) (Log, error) {
	return fetch[Log](ctx, p.route("logs").get().query(fields{"offset": offset}))
}

// InputOptions are those of [Process.WriteInput].
type InputOptions struct {
	// Offset is where the bytes belong in all of the input. What has been written already is
	// skipped, so such a write is safe to repeat. If it is nil, they follow whatever came before.
	Offset *int64

	Close bool // Close stdin afterwards. A terminal's cannot be closed: send it Ctrl-D.
}

// WriteInput copies input, which may be nil, to the process's stdin or terminal. It returns how
// many bytes the process has been given in all.
func (p *Process) WriteInput(ctx context.Context, input io.Reader, options InputOptions) (int64, error) {
	call := p.route("stdin").post().query(fields{"offset": options.Offset, "close": options.Close})
	position, err := fetch[struct {
		NextOffset int64 `json:"next_offset"`
	}](ctx, call.upload(input))
	return position.NextOffset, err
}
