package cloche_test

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"cloche"
)

func TestAFolderKeepsHardLinksTimesAndRawNames(t *testing.T) {
	needNode(t)
	const name = "locked/latin-\xe9"
	modified := time.Unix(1e9, 0)
	source, copy := t.TempDir(), t.TempDir()

	t.Chdir(source)
	succeed(t, os.Mkdir("locked", 0o700))
	succeed(t, os.WriteFile(name, []byte("text"), 0o700))
	succeed(t, os.Chmod(name, fs.ModeSetuid|0o700))
	succeed(t, os.Link(name, "twin"))
	defer must(net.Listen("unix", "socket"))(t).Close()
	for _, path := range []string{name, "locked"} {
		succeed(t, os.Chtimes(path, modified, modified))
	}
	succeed(t, os.Chmod("locked", 0o500))
	defer os.Chmod(filepath.Join(source, "locked"), 0o700)
	defer os.Chmod(filepath.Join(copy, "locked"), 0o700)

	expect(t, must(box.PushFolder(ctx, source, "tree"))(t).Entries, 3)
	succeed(t, box.PullFolder(ctx, "tree", copy))

	root := must(os.OpenRoot(copy))(t)
	defer root.Close()
	folder, file := must(root.Stat("locked"))(t), must(root.Stat(name))(t)
	expect(t, folder.Mode(), fs.ModeDir|0o500)
	expect(t, file.Mode(), 0o700)
	expect(t, folder.ModTime().Equal(modified) && file.ModTime().Equal(modified), true)
	expect(t, os.SameFile(file, must(root.Stat("twin"))(t)), true)
	expect(t, len(must(os.ReadDir(copy))(t)), 2)
}

func TestAPullGoesThroughNoLinkAndReplacesNoFolder(t *testing.T) {
	needNode(t)
	succeed(t, box.WriteFile(ctx, "clash/entry/file", nil, 0))

	linked := t.TempDir()
	succeed(t, os.Symlink(".", filepath.Join(linked, "entry")))
	expectError(t, box.PullFolder(ctx, "clash", linked), cloche.ErrInvalidArgument)
	expect(t, len(must(os.ReadDir(linked))(t)), 1)

	nested := t.TempDir()
	succeed(t, os.MkdirAll(filepath.Join(nested, "entry/file"), 0o700))
	expectError(t, box.PullFolder(ctx, "clash", nested), cloche.ErrInvalidArgument)
}

func TestARefusedPushStopsPacking(t *testing.T) {
	needNode(t)
	folder := t.TempDir()
	huge := must(os.Create(filepath.Join(folder, "huge")))(t)
	defer huge.Close()
	succeed(t, huge.Truncate(1<<40))

	expectError(t, errorOf(client.Sandbox("nope").PushFolder(ctx, folder, "tree")), cloche.ErrNotFound)
}
