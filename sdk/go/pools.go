package cloche

import "context"

// A PoolStatus describes a stock of warm sandboxes of one shape.
type PoolStatus struct {
	Shape    Shape  `json:"shape"`
	Warm     int    `json:"warm"`
	Starting int    `json:"starting"`
	Target   int    `json:"target"`
	Hits     int64  `json:"hits"`
	Misses   int64  `json:"misses"`
	Error    string `json:"error,omitzero"` // Why the last refill failed, if it did.
}

// A Shape is what makes two fresh sandboxes interchangeable.
type Shape struct {
	Backend  string `json:"backend"`
	Image    string `json:"image"`
	CPUs     int    `json:"cpus"`
	MemoryMB int    `json:"memory_mb"`
	DiskMB   int    `json:"disk_mb"`
	Snapshot string `json:"snapshot,omitzero"` // The node's folder of the one that they start from.
	Template string `json:"template,omitzero"`
}

// A PoolConfig asks for a pool. What it leaves out of the shape comes from the node's [Defaults].
type PoolConfig struct {
	Template string `json:"template,omitzero"` // In place of a shape and Warmup. It need not exist yet.
	Backend  string `json:"backend,omitzero"`
	Image    string `json:"image,omitzero"`
	CPUs     int    `json:"cpus,omitzero"`
	MemoryMB int    `json:"memory_mb,omitzero"`
	DiskMB   int    `json:"disk_mb,omitzero"`

	Warm    int        `json:"warm,omitzero"`
	WarmMax int        `json:"warm_max,omitzero"` // How far demand may raise the target; by default Warm.
	Warmup  [][]string `json:"warmup,omitzero"`   // Argument lists to run before one is handed out.
}

// ListPools returns this node's pools. It needs the admin token.
func (c *Client) ListPools(ctx context.Context) ([]PoolStatus, error) {
	return fetchList[PoolStatus](ctx, c.route("pools").get(), "pools")
}

// SetPoolsOptions are those of [Client.SetPools].
type SetPoolsOptions struct {
	// KeepOthers keeps the pools of other shapes, and the Warmup of one that is given none.
	KeepOthers bool
}

// SetPools replaces this node's pools until it restarts, and does not wait for them to fill. It
// needs the admin token.
func (c *Client) SetPools(
	ctx context.Context, pools []PoolConfig, options SetPoolsOptions,
) ([]PoolStatus, error) {
	if pools == nil {
		pools = []PoolConfig{} // Or else the list would be left out.
	}
	body := fields{"pools": pools, "keep_others": options.KeepOthers}
	return fetchList[PoolStatus](ctx, c.route("pools").put().body(body), "pools")
}
