package cloche

import (
	"context"
	"time"
)

// A Sandbox is a handle on a sandbox, with its record as that was when the handle was made.
//
// Paths in a sandbox are absolute, or relative to its image's working directory.
type Sandbox struct {
	SandboxInfo

	client *Client
	user   string
	token  *string // Behind a pointer, so that printing the sandbox shows only an address.
}

// Token returns the sandbox's own token, for [WithToken], which works for this sandbox alone. It is
// empty unless the handle came from a create or a fork.
func (s *Sandbox) Token() string { return *s.token }

// As returns a handle whose commands, processes, file operations, git and language servers have the
// rights of user: a name or a uid, with an optional ":group". The default is the image's user.
func (s *Sandbox) As(user string) *Sandbox {
	other := *s
	other.user = user
	return &other
}

func (s *Sandbox) route(segments ...string) route {
	return s.client.route("sandboxes", s.ID).to(segments...)
}

func (s *Sandbox) asUser() fields { return fields{"user": s.user} }

func (s *Sandbox) at(path string) fields { return fields{"user": s.user, "path": path} }

// Inspect returns the present record.
func (s *Sandbox) Inspect(ctx context.Context) (SandboxInfo, error) {
	return fetch[SandboxInfo](ctx, s.route().get())
}

// Delete returns once the sandbox's processes and files are gone. To clean up after a context that
// may have ended, pass it through [context.WithoutCancel].
func (s *Sandbox) Delete(ctx context.Context) error {
	call := s.route().delete()
	call.isIdempotent, call.isDeletion = true, true
	return call.send(ctx)
}

// SetLease makes the sandbox expire after ttl, counted from now, or [Never]. Zero is invalid.
func (s *Sandbox) SetLease(ctx context.Context, ttl time.Duration) (SandboxInfo, error) {
	if ttl == 0 {
		return SandboxInfo{}, newError(ErrInvalidArgument,
			"a lease cannot be 0; for one that does not end, give cloche.Never")
	}
	return fetch[SandboxInfo](ctx, s.route("lease").post().body(fields{"ttl_seconds": lifetime(ttl)}))
}

// Usage is a sandbox's own account of what it uses. Its root can falsify that.
type Usage struct {
	CPU           time.Duration `json:"cpu_seconds" unit:"seconds"` // Of past processes too.
	Processes     int           `json:"processes"`
	MemoryBytes   int64         `json:"memory_bytes"` // Without caches of files.
	DiskBytes     int64         `json:"disk_bytes"`   // Of its writable layer.
	DiskFreeBytes int64         `json:"disk_free_bytes"`
}

// Usage returns what the sandbox uses.
func (s *Sandbox) Usage(ctx context.Context) (Usage, error) {
	return fetch[Usage](ctx, s.route("usage").get())
}
