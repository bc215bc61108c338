package cloche

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"iter"
	"time"
)

// A SandboxSpec asks for a sandbox. What it leaves out comes from its Checkpoint or Template, if it
// names one, and otherwise from the node's [Defaults].
type SandboxSpec struct {
	Image        string    `json:"image,omitzero"`
	Backend      string    `json:"backend,omitzero"` // A [BackendInfo.Name], or "auto".
	MinIsolation Isolation `json:"min_isolation,omitzero"`
	Checkpoint   string    `json:"checkpoint,omitzero"` // Its id, or a name that no other has.
	Template     string    `json:"template,omitzero"`

	CPUs     int `json:"cpus,omitzero"`
	MemoryMB int `json:"memory_mb,omitzero"`
	DiskMB   int `json:"disk_mb,omitzero"`

	Env     map[string]string `json:"env,omitzero"` // For every command.
	Labels  map[string]string `json:"labels,omitzero"`
	Egress  Egress            `json:"egress,omitzero"` // Without any, it reaches nothing outside.
	Volumes []VolumeUse       `json:"volumes,omitzero"`

	// TTL is the lease. HibernateAfter counts from the last call, and ArchiveAfter from
	// hibernation. Each may be [Never].
	TTL            time.Duration `json:"ttl_seconds,omitzero" unit:"lifetime"`
	HibernateAfter time.Duration `json:"hibernate_after_seconds,omitzero" unit:"lifetime"`
	ArchiveAfter   time.Duration `json:"archive_after_seconds,omitzero" unit:"lifetime"`

	// Wait is how long to queue if the node is full.
	Wait time.Duration `json:"wait_seconds,omitzero" unit:"seconds"`

	// IdempotencyKey makes a later create with the same key and spec return the same sandbox. By
	// default each call has a random one, which covers its own retries.
	IdempotencyKey string `json:"-"`
}

// SandboxState is where a sandbox stands in its life.
type SandboxState string

// The states of a sandbox.
const (
	SandboxCreating   SandboxState = "creating"
	SandboxRunning    SandboxState = "running"
	SandboxHibernated SandboxState = "hibernated"
	SandboxArchived   SandboxState = "archived"
	SandboxExpired    SandboxState = "expired"
	SandboxLost       SandboxState = "lost"
)

// Source tells how a sandbox came to be ready.
type Source string

// The sources of a sandbox, slowest first.
const (
	SourceCold  Source = "cold"  // It was booted.
	SourceClone Source = "clone" // It was restored from a snapshot.
	SourceWarm  Source = "warm"  // It was waiting in a pool.
)

// DiskKind tells where a sandbox's writable layer is.
type DiskKind string

// The kinds of writable layer.
const (
	DiskOnDisk DiskKind = "disk"
	DiskTmpfs  DiskKind = "tmpfs"
)

// SandboxInfo is the node's record of a sandbox.
type SandboxInfo struct {
	ID     string       `json:"id"` // Also its host name.
	State  SandboxState `json:"state"`
	Tenant string       `json:"tenant,omitzero"` // Empty for the operator's own.
	Node   string       `json:"node,omitzero"`   // Where it is, in a cluster.

	Backend     string    `json:"backend"`
	Isolation   Isolation `json:"isolation"` // What it really got.
	Source      Source    `json:"source,omitzero"`
	Transport   string    `json:"transport,omitzero"` // How the node reaches it.
	Image       string    `json:"image"`
	ImageDigest string    `json:"image_digest,omitzero"`

	CPUs       int      `json:"cpus"`
	MemoryMB   int      `json:"memory_mb"`
	DiskMB     int      `json:"disk_mb"`
	Disk       DiskKind `json:"disk,omitzero"`
	Unenforced []string `json:"unenforced,omitzero"` // Limits that this host cannot apply.

	Labels  map[string]string `json:"labels,omitzero"`
	Egress  Egress            `json:"egress,omitzero"`
	Volumes []VolumeUse       `json:"volumes,omitzero"`

	// What it was forked, branched or made from.
	ParentID     string `json:"parent_id,omitzero"`
	CheckpointID string `json:"checkpoint_id,omitzero"`
	Template     string `json:"template,omitzero"`

	HibernateAfter time.Duration `json:"hibernate_after_seconds,omitzero" unit:"lifetime"`
	ArchiveAfter   time.Duration `json:"archive_after_seconds,omitzero" unit:"lifetime"`
	CreatedAt      time.Time     `json:"created_at"`
	ExpiresAt      time.Time     `json:"expires_at,omitzero"` // Zero if the lease has no end.
}

// A record is a sandbox as a reply gives it.
type record struct {
	info  SandboxInfo
	token string
}

func (r *record) UnmarshalJSON(text []byte) error {
	secret := struct{ Token *string }{&r.token}
	return cmp.Or(json.Unmarshal(text, &r.info), json.Unmarshal(text, &secret))
}

func (c *Client) handle(of record) *Sandbox {
	return &Sandbox{SandboxInfo: of.info, client: c, token: &of.token}
}

func (c *Client) fetchSandbox(ctx context.Context, call *call) (*Sandbox, error) {
	found, err := fetch[record](ctx, call)
	if err != nil {
		return nil, err
	}
	return c.handle(found), nil
}

// CreateSandbox returns a new sandbox once that can run a command. Its retries never make two.
func (c *Client) CreateSandbox(ctx context.Context, spec SandboxSpec) (*Sandbox, error) {
	call := c.route("sandboxes").post().body(spec)
	call.header.Set("Idempotency-Key", cmp.Or(spec.IdempotencyKey, rand.Text()))
	call.isIdempotent = true
	return c.fetchSandbox(ctx, call)
}

// GetSandbox returns a sandbox with its present record. One that is hibernated stays so.
func (c *Client) GetSandbox(ctx context.Context, id string) (*Sandbox, error) {
	return c.fetchSandbox(ctx, c.route("sandboxes", id).get())
}

// Sandbox returns a handle without asking the node, so of its record only the ID is set.
func (c *Client) Sandbox(id string) *Sandbox {
	return c.handle(record{info: SandboxInfo{ID: id}})
}

// A SandboxQuery selects sandboxes.
type SandboxQuery struct {
	Labels   map[string]string // A sandbox must have them all.
	PageSize int               // How many to fetch at a time.
}

// ListSandboxes yields sandboxes, oldest first, without the expired and the lost. It fetches pages
// as the loop needs them, and stops after an error. If some nodes of a cluster did not answer, an
// [ErrIncomplete] follows the sandboxes of the others.
func (c *Client) ListSandboxes(ctx context.Context, query SandboxQuery) iter.Seq2[*Sandbox, error] {
	parameters := fields{"label": labelPairs(query.Labels), "limit": query.PageSize}

	return func(yield func(*Sandbox, error) bool) {
		for found, err := range fetchPages[record](ctx, c.route("sandboxes"), parameters, "sandboxes") {
			if err != nil {
				yield(nil, err)
			} else if !yield(c.handle(found), nil) {
				return
			}
		}
	}
}

// DeleteSandboxes deletes the sandboxes that have all of the labels, of which there must be at
// least one, and returns their ids. With an [ErrIncomplete], some nodes may still have more.
func (c *Client) DeleteSandboxes(ctx context.Context, labels map[string]string) ([]string, error) {
	call := c.route("sandboxes").delete().query(fields{"label": labelPairs(labels)})
	return fetchList[string](ctx, call, "deleted")
}
