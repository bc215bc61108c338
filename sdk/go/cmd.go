package cloche

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// How much of stderr, from its end, an [ExitError] keeps.
const maxKeptStderr = 64 << 10

// A Cmd is a command in a sandbox, with the manners of [os/exec.Cmd]. Its input and output are
// exact bytes of any length, and flow at once. It can run only once.
type Cmd struct {
	Args    []string      // The program and its arguments.
	Line    string        // A line for the shell, in place of Args.
	Dir     string        // By default, the image's working directory.
	Env     []string      // Each is NAME=VALUE, and is laid over the sandbox's variables.
	Timeout time.Duration // After that the command is killed, with [OutcomeTimedOut].

	// A nil Stdin is empty, and the output for a nil writer is discarded. One goroutine writes to
	// both, so they can be the same. If a read or a write fails, the command is killed.
	Stdin  io.Reader
	Stdout io.Writer
	Stderr io.Writer

	// Result is set by Wait if the command ended, however that was. It holds no output.
	Result *CommandResult

	ctx        context.Context
	sandbox    *Sandbox
	ownEnds    []io.Closer // Of the pipes. These close when the command ends,
	callerEnds []io.Closer // and these in Wait.
	ended      chan ending
	waited     bool
}

type ending struct {
	result *CommandResult
	err    error
}

// An ExitError reports a [Cmd] that ended otherwise than by exiting with 0.
type ExitError struct {
	Outcome  Outcome
	ExitCode int
	Stderr   []byte // Its last 64 KiB, if [Cmd.Output] collected it.
}

// Error describes how the command ended.
func (e *ExitError) Error() string {
	if e.Outcome == OutcomeExited {
		return fmt.Sprintf("exit status %d", e.ExitCode)
	}
	return fmt.Sprintf("exit status %d (%s)", e.ExitCode, e.Outcome)
}

// Command prepares to run a program. If ctx ends before the program does, all that it started is
// killed.
func (s *Sandbox) Command(ctx context.Context, name string, arguments ...string) *Cmd {
	return &Cmd{Args: append([]string{name}, arguments...), ctx: ctx, sandbox: s}
}

// Shell is like [Sandbox.Command], for a line of bash, or of sh if the image has no bash.
func (s *Sandbox) Shell(ctx context.Context, line string) *Cmd {
	return &Cmd{Line: line, ctx: ctx, sandbox: s}
}

// String describes the command for people. It is not quoted for a shell.
func (c *Cmd) String() string { return c.Line + strings.Join(c.Args, " ") }

// Run starts the command and waits for it.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}

// Start sets the command going, and must be followed by [Cmd.Wait]. It does not wait for the node,
// so a refusal comes from Wait, as does a missing program, with exit code 127.
func (c *Cmd) Start() error {
	if c.ended != nil {
		return errors.New("cloche: the command has already been started")
	}

	env, err := parseEnv(c.Env)
	if err != nil {
		closeAll(c.ownEnds)
		closeAll(c.callerEnds)
		return err
	}
	command := Command{Argv: c.Args, Line: c.Line, Dir: c.Dir, Env: env, Timeout: c.Timeout}
	call := c.sandbox.route("exec", "stream").post().body(command, c.sandbox.asUser()).upload(c.Stdin)

	c.ended = make(chan ending, 1)
	go func() {
		// A write to a pipe that nobody reads would otherwise outlast the context.
		disarm := context.AfterFunc(c.ctx, func() { closeAll(c.ownEnds) })
		result, err := c.relay(call)
		disarm()

		closeAll(c.ownEnds)
		c.ended <- ending{result, err}
	}()
	return nil
}

func (c *Cmd) relay(call *call) (*CommandResult, error) {
	events, err := call.open(c.ctx)
	if err != nil {
		return nil, err
	}
	defer events.Close()

	for {
		next, err := events.expectEvent()
		if err != nil || next.Result != nil {
			return next.Result, err
		}
		if err := next.writeOutput(c.Stdout, c.Stderr); err != nil {
			if interrupted := interruption(c.ctx); interrupted != nil {
				return nil, interrupted
			}
			return nil, err
		}
	}
}

// Wait returns once the command has ended and its output is written, and closes its pipes. It does
// not wait for Stdin to end. The error is an [*ExitError] if the command ran and failed.
func (c *Cmd) Wait() error {
	if c.ended == nil || c.waited {
		return errors.New("cloche: Wait must be called once, after Start")
	}
	c.waited = true

	end := <-c.ended
	closeAll(c.callerEnds)
	c.Result = end.result
	if end.err == nil && (c.Result.Outcome != OutcomeExited || c.Result.ExitCode != 0) {
		return &ExitError{Outcome: c.Result.Outcome, ExitCode: c.Result.ExitCode}
	}
	return end.err
}

// Output runs the command and returns its stdout. If Stderr is nil, an [*ExitError] holds that.
func (c *Cmd) Output() ([]byte, error) {
	if err := c.checkUnset("Stdout", c.Stdout); err != nil {
		return nil, err
	}

	var stdout bytes.Buffer
	var stderr tail
	c.Stdout = &stdout
	if c.Stderr == nil {
		c.Stderr = &stderr
	}

	err := c.Run()
	if exit, ok := err.(*ExitError); ok {
		exit.Stderr = stderr
	}
	return stdout.Bytes(), err
}

// CombinedOutput runs the command and returns its stdout and stderr together. What is written to
// the two at nearly the same moment may come in either order.
func (c *Cmd) CombinedOutput() ([]byte, error) {
	err := errors.Join(c.checkUnset("Stdout", c.Stdout), c.checkUnset("Stderr", c.Stderr))
	if err != nil {
		return nil, err
	}

	var output bytes.Buffer
	c.Stdout, c.Stderr = &output, &output
	err = c.Run()
	return output.Bytes(), err
}

// StdinPipe returns a pipe to the command's stdin. Close it to end the input.
func (c *Cmd) StdinPipe() (io.WriteCloser, error) {
	reader, writer, err := c.pipe("Stdin", c.Stdin)
	if err != nil {
		return nil, err
	}
	c.Stdin = reader
	c.ownEnds, c.callerEnds = append(c.ownEnds, reader), append(c.callerEnds, writer)
	return writer, nil
}

// StdoutPipe returns a pipe from the command's stdout. Finish reading it before [Cmd.Wait], which
// closes it, and which alone tells whether the output was complete.
func (c *Cmd) StdoutPipe() (io.ReadCloser, error) { return c.outputPipe("Stdout", &c.Stdout) }

// StderrPipe is like [Cmd.StdoutPipe], for stderr. While either pipe is full, both wait.
func (c *Cmd) StderrPipe() (io.ReadCloser, error) { return c.outputPipe("Stderr", &c.Stderr) }

func (c *Cmd) outputPipe(name string, field *io.Writer) (io.ReadCloser, error) {
	reader, writer, err := c.pipe(name, *field)
	if err != nil {
		return nil, err
	}
	*field = writer
	c.ownEnds, c.callerEnds = append(c.ownEnds, writer), append(c.callerEnds, reader)
	return reader, nil
}

// pipe gives one of the system's, since code that is written for os/exec counts on its buffer.
func (c *Cmd) pipe(name string, field any) (reader, writer *os.File, err error) {
	if err := c.checkUnset(name, field); err != nil {
		return nil, nil, err
	}
	return os.Pipe()
}

func (c *Cmd) checkUnset(name string, field any) error {
	if field != nil {
		return fmt.Errorf("cloche: %s is already set", name)
	}
	if c.ended != nil {
		return fmt.Errorf("cloche: %s cannot be set after Start", name)
	}
	return nil
}

func parseEnv(pairs []string) (map[string]string, error) {
	env := make(map[string]string, len(pairs))
	for i, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			// The entry is not quoted, since it may be a secret that has lost its name.
			return nil, newError(ErrInvalidArgument, "Env[%d] must be NAME=VALUE", i)
		}
		env[name] = value
	}
	return env, nil
}

func closeAll(closers []io.Closer) {
	for _, closer := range closers {
		closer.Close()
	}
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	all := append(*t, more...)
	*t = all[max(0, len(all)-maxKeptStderr):]
	return len(more), nil
}
