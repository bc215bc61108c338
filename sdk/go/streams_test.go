package cloche_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"cloche"
)

func TestAnOpenFileIsASoundReader(t *testing.T) {
	needNode(t)
	content := []byte(strings.Repeat("0123456789", 1000))
	succeed(t, box.WriteFile(ctx, "digits", content, 0))

	file := must(box.Open(ctx, "digits"))(t)
	defer file.Close()
	succeed(t, iotest.TestReader(file, content))

	missing, err := box.Open(ctx, "nope")
	expect(t, missing, nil)
	expectError(t, err, cloche.ErrNotFound)
}

func TestAnUploadWhoseSourceFailsChangesNothing(t *testing.T) {
	needNode(t)
	succeed(t, box.WriteFile(ctx, "kept", []byte("old"), 0))

	source := io.MultiReader(strings.NewReader("new"), iotest.ErrReader(errOwn))
	expectError(t, errorOf(box.Upload(ctx, "kept", source, 0)), errOwn)
	expect(t, string(must(box.ReadFile(ctx, "kept"))(t)), "old")
}

func TestAnAttachmentResumesAtItsOffset(t *testing.T) {
	needNode(t)
	process := must(box.StartProcess(ctx, cloche.Command{Line: "printf abcdef; exit 3"}))(t)
	defer process.Remove(ctx)
	expect(t, must(process.Wait(ctx))(t).ExitCode, 3)

	first := must(process.Attach(ctx, cloche.AttachOptions{}))(t)
	must(io.ReadFull(first, make([]byte, 2)))(t)
	first.Close()

	second := must(process.Attach(ctx, cloche.AttachOptions{Offset: first.Offset()}))(t)
	defer second.Close()
	succeed(t, iotest.TestReader(second, []byte("cdef")))
	expect(t, must(second.Copy(nil, nil))(t).State, cloche.ProcessEnded)
}

func TestAnAttachmentCountsWhatHasLeftTheLog(t *testing.T) {
	needNode(t)
	const size = 3 << 20
	process := must(box.StartProcess(ctx, cloche.Command{Line: "head -c 3M /dev/zero"}))(t)
	defer process.Remove(ctx)
	eventually(func() bool { return must(process.Inspect(ctx))(t).State == cloche.ProcessEnded })

	attachment := must(process.Attach(ctx, cloche.AttachOptions{}))(t)
	defer attachment.Close()
	expect(t, attachment.Dropped > 0, true)
	expect(t, attachment.Dropped+must(io.Copy(io.Discard, attachment))(t), size)
	expect(t, attachment.Offset(), size)
}

func TestCloseInterruptsAReader(t *testing.T) {
	needNode(t)
	process := must(box.StartProcess(ctx, cloche.Command{Line: "cat"}))(t)
	defer process.Remove(ctx)

	attachment := must(process.Attach(ctx, cloche.AttachOptions{}))(t)
	go attachment.Close()
	expectError(t, errorOf(io.ReadAll(attachment)), cloche.ErrCancelled)
	expectError(t, errorOf(attachment.Write([]byte("late"))), cloche.ErrCancelled)

	watch := must(box.Watch(ctx, "/usr", cloche.WatchOptions{Shallow: true}))(t)
	go watch.Close()
	var last error
	for _, last = range watch.Events() {
	}
	expectError(t, last, cloche.ErrCancelled)
}

func TestAWatchGoesOnAfterABreakAndEndsWithItsFolder(t *testing.T) {
	needNode(t)
	must(box.MakeFolder(ctx, "watched", 0))(t)
	watch := must(box.Watch(ctx, "watched", cloche.WatchOptions{}))(t)
	defer watch.Close()

	must(box.MakeFolder(ctx, "watched/inner", 0))(t)
	for change, err := range watch.Events() {
		expect(t, must(change, err)(t).Type, cloche.ChangeCreated)
		break
	}

	succeed(t, box.RemoveAll(ctx, "watched"))
	var last cloche.WatchEvent
	for change, err := range watch.Events() {
		last = must(change, err)(t)
	}
	expect(t, last.Type, cloche.ChangeRemoved)
}

func TestAListCanBeLeftEarlyAndRunAgain(t *testing.T) {
	needNode(t)
	succeed(t, box.Shell(ctx, "mkdir listed; cd listed; touch a b c d e").Run())
	entries := box.ListFiles(ctx, "listed", cloche.ListOptions{PageSize: 2})

	for _, want := range []string{"abc", "abcde"} {
		var names string
		for entry, err := range entries {
			if names += must(entry, err)(t).Name; names == want {
				break
			}
		}
		expect(t, names, want)
	}

	var failures []error
	for _, err := range client.ListSandboxes(ctx, cloche.SandboxQuery{PageSize: -1}) {
		failures = append(failures, err)
	}
	expect(t, len(failures), 1)
	expectError(t, failures[0], cloche.ErrInvalidArgument)
}
