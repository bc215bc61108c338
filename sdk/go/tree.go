package cloche

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"cloche/internal/archive"
)

// An archive is written in many small pieces, and each would be a chunk of its own.
const packBufferSize = 64 << 10

// TreeSize is how much a folder holds.
type TreeSize struct {
	Entries int64 `json:"entries"` // Files, folders and links.
	Size    int64 `json:"size"`    // The bytes in its files.
}

// MeasureTree counts what a folder holds.
func (s *Sandbox) MeasureTree(ctx context.Context, path string) (TreeSize, error) {
	return fetch[TreeSize](ctx, s.route("tree", "size").get().query(s.at(path)))
}

// PushTree merges a tar archive, which may be gzipped, into a folder once all of it has arrived.
func (s *Sandbox) PushTree(ctx context.Context, path string, tar io.Reader) (TreeSize, error) {
	call := s.route("tree").put().query(s.at(path)).upload(tar)
	call.header.Set("Content-Type", "application/x-tar")
	return fetch[TreeSize](ctx, call)
}

// PullTree streams what a folder holds, as a tar archive whose names and links are the sandbox's
// word. Close the reader when done with it.
func (s *Sandbox) PullTree(ctx context.Context, path string) (io.ReadCloser, error) {
	return s.route("tree").get().query(s.at(path)).download(ctx)
}

// PushFolder merges what the local folder from holds into the sandbox's folder to, with modes,
// times and links. One that fails midway changes nothing.
func (s *Sandbox) PushFolder(ctx context.Context, from, to string) (TreeSize, error) {
	if info, err := os.Stat(from); err != nil {
		return TreeSize{}, fmt.Errorf("cloche: %w", err)
	} else if !info.IsDir() {
		return TreeSize{}, newError(ErrInvalidArgument, "%q is not a folder", from)
	}

	reader, writer := io.Pipe()
	packed := make(chan struct{})
	go func() {
		defer close(packed)
		buffered := bufio.NewWriterSize(writer, packBufferSize)
		writer.CloseWithError(cmp.Or(archive.Pack(buffered, from), buffered.Flush()))
	}()

	size, err := s.PushTree(ctx, to, reader)
	reader.Close()
	<-packed
	return size, err
}

// PullFolder merges what the sandbox's folder from holds into the local folder to, which it makes
// if need be. It keeps modes, times and links, applies the umask, drops set-id bits, and leaves out
// pipes. One that fails midway leaves the files that had arrived whole.
//
// It never writes outside to, nor through a link. But a link that it makes may lead anywhere.
func (s *Sandbox) PullFolder(ctx context.Context, from, to string) error {
	tar, err := s.PullTree(ctx, from)
	if err != nil {
		return err
	}
	defer tar.Close()

	if err := archive.Unpack(tar, to); errors.Is(err, archive.ErrRefused) {
		return newError(ErrInvalidArgument, "pulling into %q: %v", to, err)
	} else if err != nil {
		return fmt.Errorf("cloche: pulling into %q: %w", to, err)
	}

	// Only the end of the reply says that the node met no failure.
	_, err = io.Copy(io.Discard, tar)
	return err
}
