package cloche

import "context"

// Holdings are what a tenant or a node has now.
type Holdings struct {
	Sandboxes    int   `json:"sandboxes"` // Running or asleep.
	Running      int   `json:"running"`
	MemoryMB     int   `json:"memory_mb"` // What those that run have reserved.
	DiskMB       int   `json:"disk_mb"`
	StorageBytes int64 `json:"storage_bytes"`
	Requests     int64 `json:"requests"` // A tenant's that were admitted since the nodes started.
}

// A Tenant is a team that shares the service. A quota that is nil is no limit.
type Tenant struct {
	Name     string   `json:"name"`
	Holdings Holdings `json:"holdings"` // Across the cluster.

	MaxSandboxes         *int     `json:"max_sandboxes,omitzero"`
	MaxMemoryMB          *int     `json:"max_memory_mb,omitzero"`
	MaxDiskMB            *int     `json:"max_disk_mb,omitzero"`
	MaxStorageMB         *int64   `json:"max_storage_mb,omitzero"`
	MaxRequestsPerSecond *float64 `json:"max_requests_per_second,omitzero"`
}

// ListTenants returns all tenants to the admin, and to a tenant itself alone.
func (c *Client) ListTenants(ctx context.Context) ([]Tenant, error) {
	return fetchList[Tenant](ctx, c.route("tenants").get(), "tenants")
}

// Nodes are the members of a cluster, or a lone node.
type Nodes struct {
	Node  string       `json:"node"` // The name of the one that has answered.
	Nodes []NodeStatus `json:"nodes,omitzero"`

	// Connected tells whether that one reaches the cluster's records. It is nil outside a cluster.
	Connected *bool `json:"connected,omitzero"`
}

// A NodeStatus is what a node last reported of itself.
type NodeStatus struct {
	Name     string `json:"name"`
	Draining bool   `json:"draining"`

	Holdings     Holdings            `json:"holdings"`
	Tenants      map[string]Holdings `json:"tenants,omitzero"` // Without shared snapshots.
	MaxSandboxes int                 `json:"max_sandboxes"`
	MaxMemoryMB  int                 `json:"max_memory_mb"`
	Queued       int                 `json:"queued"` // Creates that wait for room.

	Backends  []string     `json:"backends,omitzero"`
	Pools     []PoolStatus `json:"pools,omitzero"`
	Templates []string     `json:"templates,omitzero"` // Those that it need not fetch.

	ReportedUnixMicro int64 `json:"reported_unix_us"` // By that node's clock.
	Conferences       int64 `json:"conferences"`      // How often it has reported to another node directly.
}

// ListNodes returns this node and the rest of its cluster. It needs the admin token.
func (c *Client) ListNodes(ctx context.Context) (Nodes, error) {
	return fetch[Nodes](ctx, c.route("nodes").get())
}

// A Drain is the result of [Client.Drain]. Its keys are sandboxes' ids.
type Drain struct {
	Moved     map[string]string `json:"moved,omitzero"`     // The node that has it now.
	Remaining map[string]string `json:"remaining,omitzero"` // Why it is still here.
}

// Drain has this node take no more sandboxes, and try once to move each to another. Call it again
// for those that remain. It needs the admin token.
func (c *Client) Drain(ctx context.Context) (Drain, error) {
	return fetch[Drain](ctx, c.route("drain").post())
}

// Undrain lets this node take sandboxes again. It needs the admin token.
func (c *Client) Undrain(ctx context.Context) error {
	return c.route("drain").delete().send(ctx)
}

// Reloaded is the result of [Client.Reload].
type Reloaded struct {
	// NeedsRestart has the sections with a change that has not taken effect, such as "plugins.http".
	NeedsRestart []string `json:"needs_restart,omitzero"`
}

// Reload has this node read its config file again. If any of that is bad, nothing changes, and the
// error is an [ErrInvalidArgument]. It needs the admin token.
func (c *Client) Reload(ctx context.Context) (Reloaded, error) {
	return fetch[Reloaded](ctx, c.route("reload").post())
}

// Metrics returns this node's, in Prometheus's text format. It needs the admin token.
func (c *Client) Metrics(ctx context.Context) (string, error) {
	text, err := route{client: c}.to("metrics").get().bytes(ctx)
	return string(text), err
}
