package cloche

import (
	"cmp"
	"context"
	"time"
)

// Contents is what a snapshot holds. In a spec, the default is the most that the backend can give.
type Contents string

// The contents of a snapshot, least first.
const (
	ContentsDisk   Contents = "disk"
	ContentsMemory Contents = "memory" // The disk too, and all processes.
)

// A ForkSpec asks for copies of a sandbox. Give Count or Children; with neither, there is one child.
type ForkSpec struct {
	Count    int           `json:"count,omitzero"`
	Children []Child       `json:"children,omitzero"`
	TTL      time.Duration `json:"ttl_seconds,omitzero" unit:"lifetime"` // It may be [Never].
	Contents Contents      `json:"contents,omitzero"`
}

// A Child is what one copy has laid over its parent's.
type Child struct {
	Env    map[string]string `json:"env,omitzero"`
	Labels map[string]string `json:"labels,omitzero"`
}

// A Fork is the result of [Sandbox.Fork].
type Fork struct {
	Sandboxes []*Sandbox    `json:"sandboxes"`
	Contents  Contents      `json:"contents"`
	Pause     time.Duration `json:"pause_ms" unit:"milliseconds"` // How long the parent stood still.
}

// Fork makes all of the children or none. The sandbox runs on.
func (s *Sandbox) Fork(ctx context.Context, spec ForkSpec) (Fork, error) {
	text, err := s.route("fork").post().body(spec).bytes(ctx)
	if err != nil {
		return Fork{}, err
	}

	fork, forkErr := decode[Fork](text)
	children, childrenErr := decode[struct{ Sandboxes []record }](text)
	if err := cmp.Or(forkErr, childrenErr); err != nil {
		return Fork{}, err
	}
	for i, child := range children.Sandboxes {
		fork.Sandboxes[i] = s.client.handle(child)
	}
	return fork, nil
}

// Hibernate saves the sandbox and ends its machine. The next call that works in it wakes it.
func (s *Sandbox) Hibernate(ctx context.Context) (SandboxInfo, error) {
	return fetch[SandboxInfo](ctx, s.route("hibernate").post())
}

// A Checkpoint is a snapshot that sandboxes can be made from. A template has the same form, and
// gets a new ID when it is replaced.
type Checkpoint struct {
	ID        string   `json:"id"`
	Name      string   `json:"name,omitzero"`
	Tenant    string   `json:"tenant,omitzero"` // Empty for the operator's own.
	Contents  Contents `json:"contents"`
	SandboxID string   `json:"sandbox_id"`         // What it was taken of.
	ParentID  string   `json:"parent_id,omitzero"` // The one before it in that sandbox's past.

	Backend     string            `json:"backend"`
	Image       string            `json:"image"`
	ImageDigest string            `json:"image_digest"`
	CPUs        int               `json:"cpus"`
	MemoryMB    int               `json:"memory_mb"`
	DiskMB      int               `json:"disk_mb"`
	Labels      map[string]string `json:"labels,omitzero"`

	SizeBytes int64     `json:"size_bytes"` // With the files that it shares with others.
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"` // Zero if it does not expire.
}

// A CheckpointSpec asks for a checkpoint.
type CheckpointSpec struct {
	Name     string        `json:"name,omitzero"` // It need not be unique.
	Contents Contents      `json:"contents,omitzero"`
	TTL      time.Duration `json:"ttl_seconds,omitzero" unit:"lifetime"` // [Never] by default.
}

// CreateCheckpoint returns once the checkpoint is durable. The sandbox runs on.
func (s *Sandbox) CreateCheckpoint(ctx context.Context, spec CheckpointSpec) (Checkpoint, error) {
	return fetch[Checkpoint](ctx, s.route("checkpoints").post().body(spec))
}

// A CheckpointQuery selects checkpoints.
type CheckpointQuery struct {
	SandboxID string            // That sandbox may be gone.
	Labels    map[string]string // A checkpoint must have them all.
}

// ListCheckpoints returns checkpoints, oldest first.
func (c *Client) ListCheckpoints(ctx context.Context, query CheckpointQuery) ([]Checkpoint, error) {
	parameters := fields{"sandbox_id": query.SandboxID, "label": labelPairs(query.Labels)}
	return fetchList[Checkpoint](ctx, c.route("checkpoints").get().query(parameters), "checkpoints")
}

// GetCheckpoint takes a checkpoint's id, or a name that no other has.
func (c *Client) GetCheckpoint(ctx context.Context, name string) (Checkpoint, error) {
	return fetch[Checkpoint](ctx, c.route("checkpoints", name).get())
}

// DeleteCheckpoint takes an id or a name, as [Client.GetCheckpoint] does. It harms nothing that
// came from the checkpoint.
func (c *Client) DeleteCheckpoint(ctx context.Context, name string) error {
	return c.route("checkpoints", name).delete().send(ctx)
}

// A TemplateSpec asks for a template.
type TemplateSpec struct {
	Name     string   `json:"name"` // Up to 64 lower-case letters, digits, dots, "_" and "-".
	Contents Contents `json:"contents,omitzero"`
}

// CreateTemplate makes a template of the sandbox, which replaces any of that name in one step.
func (s *Sandbox) CreateTemplate(ctx context.Context, spec TemplateSpec) (Checkpoint, error) {
	return fetch[Checkpoint](ctx, s.route("templates").post().body(spec))
}

// ListTemplates returns every template.
func (c *Client) ListTemplates(ctx context.Context) ([]Checkpoint, error) {
	return fetchList[Checkpoint](ctx, c.route("templates").get(), "templates")
}

// GetTemplate returns the template that has the name now.
func (c *Client) GetTemplate(ctx context.Context, name string) (Checkpoint, error) {
	return fetch[Checkpoint](ctx, c.route("templates", name).get())
}

// DeleteTemplate harms no sandbox that was made from the template.
func (c *Client) DeleteTemplate(ctx context.Context, name string) error {
	return c.route("templates", name).delete().send(ctx)
}
