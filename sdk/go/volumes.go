package cloche

import (
	"context"
	"time"
)

// A Volume is a named disk that outlives sandboxes. It has one writer, or any number of readers.
type Volume struct {
	Name      string    `json:"name"`
	Tenant    string    `json:"tenant,omitzero"` // Empty for the operator's own.
	Node      string    `json:"node,omitzero"`   // Where it is, in a cluster.
	SizeMB    int       `json:"size_mb"`
	Writer    string    `json:"writer,omitzero"`  // A sandbox's id.
	Readers   []string  `json:"readers,omitzero"` // Sandboxes' ids.
	CreatedAt time.Time `json:"created_at"`
}

// A VolumeSpec asks for a volume.
type VolumeSpec struct {
	Name   string `json:"name"`             // Up to 64 lower-case letters, digits, dots, "_" and "-".
	SizeMB int    `json:"size_mb,omitzero"` // By default, that of a sandbox's disk.
}

// A VolumeUse attaches a volume to a sandbox.
type VolumeUse struct {
	Name     string `json:"name"`
	Path     string `json:"path"` // Where the sandbox sees it.
	ReadOnly bool   `json:"read_only,omitzero"`
}

// CreateVolume makes an empty volume. A name that is taken is an [ErrConflict].
func (c *Client) CreateVolume(ctx context.Context, spec VolumeSpec) (Volume, error) {
	return fetch[Volume](ctx, c.route("volumes").post().body(spec))
}

// ListVolumes returns every volume, or with an [ErrIncomplete] those of the nodes that answered.
func (c *Client) ListVolumes(ctx context.Context) ([]Volume, error) {
	return fetchList[Volume](ctx, c.route("volumes").get(), "volumes")
}

// GetVolume returns a volume, with the sandboxes that have it.
func (c *Client) GetVolume(ctx context.Context, name string) (Volume, error) {
	return fetch[Volume](ctx, c.route("volumes", name).get())
}

// DeleteVolume deletes a volume and its files. While a sandbox has it, that is an [ErrConflict].
func (c *Client) DeleteVolume(ctx context.Context, name string) error {
	return c.route("volumes", name).delete().send(ctx)
}
