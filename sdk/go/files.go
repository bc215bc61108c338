package cloche

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"time"
)

// FileType is the kind of an entry in a folder.
type FileType string

// The types of file.
const (
	TypeFile      FileType = "file"
	TypeDirectory FileType = "directory"
	TypeSymlink   FileType = "symlink"
	TypeOther     FileType = "other"
)

// FileInfo describes a file, a folder or a link in a sandbox.
type FileInfo struct {
	Name       string      `json:"name"`
	Path       string      `json:"path"` // Absolute.
	Type       FileType    `json:"type"`
	Size       int64       `json:"size"`
	Mode       fs.FileMode `json:"mode" unit:"octal"` // Permissions, set-id and sticky; not the type.
	UID        int64       `json:"uid"`
	GID        int64       `json:"gid"`
	ModifiedAt time.Time   `json:"modified_at"`
	LinkTarget string      `json:"link_target,omitzero"`
}

// ReadFile returns all of a regular file. The sandbox decides how large that is, so read one that
// you do not trust with [Sandbox.Open] or [Sandbox.OpenRange].
func (s *Sandbox) ReadFile(ctx context.Context, path string) ([]byte, error) {
	return s.route("files").get().query(s.at(path)).bytes(ctx)
}

// Open streams a regular file. Close the reader when done with it.
func (s *Sandbox) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	return s.OpenRange(ctx, path, 0, -1)
}

// OpenRange streams at most length bytes of a file from offset, or the rest if length is negative.
func (s *Sandbox) OpenRange(ctx context.Context, path string, offset, length int64) (io.ReadCloser, error) {
	span := fields{"offset": offset}
	if length >= 0 {
		span["length"] = &length
	}
	return s.route("files").get().query(s.at(path), span).download(ctx)
}

// WriteFile is [Sandbox.Upload] for content that is in memory.
func (s *Sandbox) WriteFile(ctx context.Context, path string, content []byte, mode fs.FileMode) error {
	_, err := s.Upload(ctx, path, bytes.NewReader(content), mode)
	return err
}

// Upload streams content into a file, makes any missing folders, and returns the size. It takes
// effect once all has arrived, so one that fails midway changes nothing. With mode 0, a new file
// gets 0644 and a replaced one keeps its own.
func (s *Sandbox) Upload(ctx context.Context, path string, content io.Reader, mode fs.FileMode) (int64, error) {
	call := s.route("files").put().query(s.at(path), fields{"mode": octal(mode)}).upload(content)
	written, err := fetch[struct{ Size int64 }](ctx, call)
	return written.Size, err
}

// Stat describes a file, and follows it if it is a symbolic link.
func (s *Sandbox) Stat(ctx context.Context, path string) (FileInfo, error) {
	return fetch[FileInfo](ctx, s.route("files", "stat").get().query(s.at(path), fields{"follow": true}))
}

// Lstat describes a file, or a symbolic link itself.
func (s *Sandbox) Lstat(ctx context.Context, path string) (FileInfo, error) {
	return fetch[FileInfo](ctx, s.route("files", "stat").get().query(s.at(path)))
}

// AllLevels is the Depth of a listing that has no bound. The HTTP API writes it as 0.
const AllLevels = -1

// ListOptions are those of [Sandbox.ListFiles].
type ListOptions struct {
	Depth    int      // How many levels to list: 1 by default, or [AllLevels].
	Include  []string // Globs. If there are any, an entry must match one.
	Exclude  []string // Globs of files and folders to leave out.
	PageSize int      // How many entries to fetch at a time.
}

// ListFiles yields what a folder holds, by name, with each folder before its own entries. It
// fetches pages as the loop needs them, and stops after an error.
func (s *Sandbox) ListFiles(ctx context.Context, path string, options ListOptions) iter.Seq2[FileInfo, error] {
	query := s.at(path)
	query["include"], query["exclude"] = options.Include, options.Exclude
	query["depth"], query["limit"] = options.Depth, options.PageSize
	if options.Depth == AllLevels {
		query["depth"] = new(int)
	}
	return fetchPages[FileInfo](ctx, s.route("files", "list"), query, "entries")
}

// MakeFolder makes a folder and any missing parents. One that exists is no error. Mode 0 stands for
// the default.
func (s *Sandbox) MakeFolder(ctx context.Context, path string, mode fs.FileMode) (FileInfo, error) {
	call := s.route("files", "mkdir").post().body(s.at(path), fields{"mode": octal(mode)})
	return fetch[FileInfo](ctx, call)
}

// MoveOptions are those of [Sandbox.Move].
type MoveOptions struct {
	Overwrite bool `json:"overwrite,omitzero"` // Replace what is at the new path.
}

// Move gives a file or a folder a new path, and makes any missing parents of that.
func (s *Sandbox) Move(ctx context.Context, from, to string, options MoveOptions) (FileInfo, error) {
	call := s.route("files", "move").post().body(fields{"from": from, "to": to}, options, s.asUser())
	return fetch[FileInfo](ctx, call)
}

// Remove removes a file or an empty folder.
func (s *Sandbox) Remove(ctx context.Context, path string) error {
	return s.route("files").delete().query(s.at(path)).send(ctx)
}

// RemoveAll removes a file, or a folder with all that it holds. Unlike [os.RemoveAll], it fails if
// there is none.
func (s *Sandbox) RemoveAll(ctx context.Context, path string) error {
	return s.route("files").delete().query(s.at(path), fields{"recursive": true}).send(ctx)
}
