package cloche

import (
	"context"
	"time"
)

// Isolation is what stands between a workload and the host.
type Isolation string

// The levels of isolation, weakest first.
const (
	IsolationNamespace  Isolation = "namespace"
	IsolationEmulatedVM Isolation = "emulated-vm"
	IsolationGVisor     Isolation = "gvisor"
	IsolationKVM        Isolation = "kvm"
)

// Info describes a node.
type Info struct {
	Version  string         `json:"version"`
	Defaults Defaults       `json:"defaults"`
	Backends []BackendInfo  `json:"backends,omitzero"`
	Pools    []PoolStatus   `json:"pools,omitzero"`
	Plugins  []PluginStatus `json:"plugins,omitzero"`
}

// Defaults are what a sandbox gets where its [SandboxSpec] says nothing.
type Defaults struct {
	Backend        string        `json:"backend"`
	MinIsolation   Isolation     `json:"min_isolation,omitzero"`
	Image          string        `json:"image"`
	CPUs           int           `json:"cpus"`
	MemoryMB       int           `json:"memory_mb"`
	DiskMB         int           `json:"disk_mb"`
	TTL            time.Duration `json:"ttl_seconds,omitzero" unit:"lifetime"`
	HibernateAfter time.Duration `json:"hibernate_after_seconds,omitzero" unit:"lifetime"`
	ArchiveAfter   time.Duration `json:"archive_after_seconds,omitzero" unit:"lifetime"`
}

// A BackendInfo describes a way in which a node can run sandboxes.
type BackendInfo struct {
	Name         string       `json:"name"`
	Isolation    Isolation    `json:"isolation"`
	Preference   int          `json:"preference"` // "auto" takes the highest that is isolated enough.
	Capabilities Capabilities `json:"capabilities"`
	Unenforced   []string     `json:"unenforced,omitzero"` // Limits that this host cannot apply.
}

// Capabilities are what a backend can do on this host.
type Capabilities struct {
	GoldenSnapshots bool     `json:"golden_snapshots"`   // It restores sandboxes rather than boot them.
	Users           bool     `json:"users"`              // Commands can run as others than root.
	Mounts          bool     `json:"mounts"`             // It shares folders of the host.
	EROFSMounts     bool     `json:"erofs_mounts"`       // It attaches read-only images of them.
	Snapshots       Contents `json:"snapshots,omitzero"` // The most that one can hold, if any.
	Volumes         bool     `json:"volumes"`
	BoundedVolumes  bool     `json:"bounded_volumes"` // It holds a volume to its size.
}

// PluginState tells whether a plugin has started.
type PluginState string

// The states of a plugin.
const (
	PluginRunning PluginState = "running"
	PluginSkipped PluginState = "skipped"
	PluginFailed  PluginState = "failed"
)

// A PluginStatus describes a part that a node has tried to load.
type PluginStatus struct {
	Name     string      `json:"name"`
	Version  string      `json:"version"`
	Path     string      `json:"path"`
	Provides []string    `json:"provides,omitzero"`
	State    PluginState `json:"state"`
	Reason   string      `json:"reason"` // Why it is not running.
}

// Info describes the node, with its backends and what they can do.
func (c *Client) Info(ctx context.Context) (Info, error) {
	return fetch[Info](ctx, c.route("info").get())
}

// Health is a node's answer to [Client.Health].
type Health struct {
	Status string `json:"status"` // It is "ok".
}

// Health checks that the node answers. It does not check the token.
func (c *Client) Health(ctx context.Context) (Health, error) {
	return fetch[Health](ctx, route{client: c}.to("healthz").get())
}
