package cloche_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"cloche"
)

var errOwn = errors.New("the caller's own failure")

func exitOf(t *testing.T, err error) *cloche.ExitError {
	t.Helper()
	var exit *cloche.ExitError
	if !errors.As(err, &exit) {
		t.Fatalf("got %v, want an ExitError", err)
	}
	return exit
}

func expectKilled(t *testing.T, pid string) {
	t.Helper()
	if !eventually(func() bool { return box.Command(ctx, "test", "-e", "/proc/"+pid).Run() != nil }) {
		t.Errorf("process %s still runs", pid)
	}
}

func TestCmdCarriesMoreThanAnyBufferBothWaysAtOnce(t *testing.T) {
	needNode(t)
	input := make([]byte, 8<<20)
	rand.Read(input)

	cmd := box.Command(ctx, "cat")
	cmd.Stdin = bytes.NewReader(input)
	expect(t, bytes.Equal(must(cmd.Output())(t), input), true)
}

func TestCmdTakesItsFolderVariablesAndUser(t *testing.T) {
	needNode(t)
	cmd := box.As("0").Shell(ctx, `echo "$PWD $A $(id -u)"; echo more >&2`)
	cmd.Dir, cmd.Env = "/tmp", []string{"A=overridden", "A=b=c"}

	output := string(must(cmd.CombinedOutput())(t))
	expect(t, strings.Replace(output, "more\n", "", 1), "/tmp b=c 0\n")
	expect(t, strings.Contains(output, "more\n"), true)
	expect(t, cmd.Result.Outcome, cloche.OutcomeExited)
}

func TestEveryBadEndIsAnExitError(t *testing.T) {
	needNode(t)
	for line, want := range map[string]string{
		"exit 3":        "exit status 3",
		"no-such-thing": "exit status 127",
		"kill -9 $$":    "exit status 137 (signaled)",
	} {
		expect(t, exitOf(t, box.Shell(ctx, line).Run()).Error(), want)
	}

	cmd := box.Command(ctx, "sleep", "60")
	cmd.Timeout = 20 * time.Millisecond
	expect(t, exitOf(t, cmd.Run()).Outcome, cloche.OutcomeTimedOut)
	expect(t, cmd.Result.Duration >= cmd.Timeout && cmd.Result.Duration < patience, true)
}

func TestOutputKeepsTheEndOfStderr(t *testing.T) {
	needNode(t)
	output, err := box.Shell(ctx, "echo out; seq 50000 >&2; exit 1").Output()

	stderr := exitOf(t, err).Stderr
	expect(t, string(output), "out\n")
	expect(t, len(stderr), 64<<10)
	expect(t, bytes.HasSuffix(stderr, []byte("\n50000\n")), true)
}

func TestPipesHoldSmallAmountsAsThoseOfOsExecDo(t *testing.T) {
	needNode(t)
	cmd := box.Shell(ctx, "echo first >&2; cat")
	stdin, stdout, stderr := must(cmd.StdinPipe())(t), must(cmd.StdoutPipe())(t), must(cmd.StderrPipe())(t)
	must(io.WriteString(stdin, "before Start"))(t)
	succeed(t, stdin.Close())

	succeed(t, cmd.Start())
	expect(t, string(must(io.ReadAll(stdout))(t)), "before Start")
	expect(t, string(must(io.ReadAll(stderr))(t)), "first\n")
	succeed(t, cmd.Wait())
}

func TestWaitDoesNotWaitForStdin(t *testing.T) {
	needNode(t)
	silent, writer := io.Pipe()
	defer writer.Close()

	cmd := box.Command(ctx, "echo", "done")
	cmd.Stdin = silent
	expect(t, string(must(cmd.Output())(t)), "done\n")
}

func TestCancellingKillsACommandWhosePipesAreStuck(t *testing.T) {
	needNode(t)
	ctx, cancel := context.WithCancelCause(ctx)
	cmd := box.Shell(ctx, "echo $$; exec yes")
	must(cmd.StdinPipe())(t)
	stdout := must(cmd.StdoutPipe())(t)
	succeed(t, cmd.Start())
	pid := must(bufio.NewReader(stdout).ReadString('\n'))(t)

	cancel(errOwn)
	expectError(t, cmd.Wait(), cloche.ErrCancelled, context.Canceled, errOwn)
	expect(t, cmd.Result, nil)
	expectKilled(t, strings.TrimSpace(pid))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(output []byte) (int, error) { return f(output) }

func TestAFailedWriteKillsTheCommand(t *testing.T) {
	needNode(t)
	var pid string
	cmd := box.Shell(ctx, "printf $$; exec sleep 60")
	cmd.Stdout = writerFunc(func(output []byte) (int, error) {
		pid = string(output)
		return 0, errOwn
	})

	expectError(t, cmd.Run(), errOwn)
	expectKilled(t, pid)
}

func TestAFailedReadIsNotTheEndOfStdin(t *testing.T) {
	needNode(t)
	cmd := box.Command(ctx, "cat")
	cmd.Stdin = io.MultiReader(strings.NewReader("some"), iotest.ErrReader(errOwn))

	expectError(t, cmd.Run(), errOwn)
	expect(t, cmd.Result, nil)
}

func TestARefusalComesFromWaitAndEndsThePipes(t *testing.T) {
	needNode(t)
	cmd := client.Sandbox("nope").Command(ctx, "true")
	stdout := must(cmd.StdoutPipe())(t)

	succeed(t, cmd.Start())
	expect(t, len(must(io.ReadAll(stdout))(t)), 0)
	expectError(t, cmd.Wait(), cloche.ErrNotFound)
}

func TestMisuseOfACmdIsAnError(t *testing.T) {
	needNode(t)
	cmd := box.Command(ctx, "true")
	cmd.Stdout = io.Discard
	before := []error{cmd.Wait(), errorOf(cmd.Output()), errorOf(cmd.CombinedOutput()), errorOf(cmd.StdoutPipe())}
	succeed(t, cmd.Run())

	for i, err := range append(before, cmd.Start(), cmd.Wait(), errorOf(cmd.StdinPipe())) {
		if err == nil {
			t.Errorf("misuse %d gave no error", i)
		}
	}

	cmd = box.Command(ctx, "true")
	cmd.Env = []string{"nameless"}
	expectError(t, cmd.Run(), cloche.ErrInvalidArgument)
}
