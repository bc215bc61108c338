package cloche

import (
	"context"
	"io"
	"time"
)

// ImageOrigin is how an image got its name.
type ImageOrigin string

// The origins of an image.
const (
	OriginNamed   ImageOrigin = "named"  // From the operator.
	OriginRecipe  ImageOrigin = "recipe" // From a shipped recipe.
	OriginPulled  ImageOrigin = "pulled" // From a create that pulled it.
	OriginUnnamed ImageOrigin = "unnamed"
)

// ImageInfo describes a root file system that sandboxes start from. One that has yet to be built
// has only its Name and Origin. A tenant can only get and list images.
type ImageInfo struct {
	Name      string      `json:"name,omitzero"`
	Origin    ImageOrigin `json:"origin"`
	Digest    string      `json:"digest,omitzero"`
	SizeBytes int64       `json:"size_bytes,omitzero"` // Packed. Its tree takes about as much again.
	CreatedAt time.Time   `json:"created_at,omitzero"`
	Config    ImageConfig `json:"config,omitzero"`

	// Only from a call that names an image: the node had it already.
	Reused bool `json:"reused,omitzero"`
}

// An ImageConfig is how an image wants its commands run.
type ImageConfig struct {
	Env     map[string]string `json:"env,omitzero"`
	Workdir string            `json:"workdir,omitzero"`
	User    string            `json:"user,omitzero"`
}

// An ImageImport asks for an image that the node fetches itself.
type ImageImport struct {
	// A registry's reference, docker-daemon:NAME:TAG, or the digest of an image that the node has.
	Source string `json:"source"`
	Name   string `json:"name,omitzero"` // By default, the reference.
}

// ImportImage replaces any image of that name. It can take many minutes, which only ctx bounds.
func (c *Client) ImportImage(ctx context.Context, source ImageImport) (ImageInfo, error) {
	return fetch[ImageInfo](ctx, c.route("images").post().body(source))
}

// LoadOptions are those of [Client.LoadImage].
type LoadOptions struct {
	Tag string // It chooses among several images in the archive.
}

// LoadImage streams an OCI layout's tar archive, or what `docker save` writes, which may be
// compressed. It replaces any image of that name.
func (c *Client) LoadImage(ctx context.Context, name string, tar io.Reader, options LoadOptions) (ImageInfo, error) {
	call := c.route("images", name).put().query(fields{"tag": options.Tag}).upload(tar)
	call.header.Set("Content-Type", "application/x-tar")
	return fetch[ImageInfo](ctx, call)
}

// An ImageSpec asks for an image of a sandbox's files. All but Name are laid over the
// [ImageConfig] of the sandbox's own image.
type ImageSpec struct {
	Name    string            `json:"name"`
	Env     map[string]string `json:"env,omitzero"`
	Workdir string            `json:"workdir,omitzero"`
	User    string            `json:"user,omitzero"`
}

// CreateImage makes an image of the sandbox's files, which replaces any of that name.
func (s *Sandbox) CreateImage(ctx context.Context, spec ImageSpec) (ImageInfo, error) {
	return fetch[ImageInfo](ctx, s.route("images").post().body(spec))
}

// ListImages returns an entry for each name, and one for each image that has none.
func (c *Client) ListImages(ctx context.Context) ([]ImageInfo, error) {
	return fetchList[ImageInfo](ctx, c.route("images").get(), "images")
}

// GetImage takes a name or a digest.
func (c *Client) GetImage(ctx context.Context, name string) (ImageInfo, error) {
	return fetch[ImageInfo](ctx, c.route("images", name).get())
}

// DeleteImage deletes a name, and its image unless that has another name or a sandbox uses it.
// For a digest, either of those is an [ErrConflict].
func (c *Client) DeleteImage(ctx context.Context, name string) error {
	return c.route("images", name).delete().send(ctx)
}

// PrunedImages is the result of [Client.PruneImages].
type PrunedImages struct {
	Digests    []string `json:"digests,omitzero"`
	FreedBytes int64    `json:"freed_bytes"`
}

// PruneImages deletes the images that have no name and that no sandbox uses.
func (c *Client) PruneImages(ctx context.Context) (PrunedImages, error) {
	return fetch[PrunedImages](ctx, c.route("images").delete().query(fields{"unnamed": true}))
}
