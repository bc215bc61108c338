package cloche

import "context"

// Egress is what a sandbox may reach.
type Egress struct {
	Allow   []EgressRule `json:"allow,omitzero"`
	Secrets []string     `json:"secrets,omitzero"` // Naming one also allows what it is bound to.
}

// An EgressRule allows requests to a host. A list that is empty stands for any.
type EgressRule struct {
	Host    string   `json:"host"` // A name, an address, "*.DOMAIN" or "*".
	Ports   []int    `json:"ports,omitzero"`
	Methods []string `json:"methods,omitzero"`
	Paths   []string `json:"paths,omitzero"` // Without the query. "*" stands for any text.
}

// EgressStatus is a sandbox's normalised egress, and what it was denied.
type EgressStatus struct {
	Egress
	Denied []Denial `json:"denied,omitzero"` // The first 100 places since the node started.
}

// A Denial counts the refused attempts to reach one place.
type Denial struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Reason   string `json:"reason"` // The latest.
	Count    int64  `json:"count"`
	Unlisted bool   `json:"unlisted"` // Only a rule of the sandbox's own was missing.
}

// GetEgress returns what the sandbox may reach, and what it was denied.
func (s *Sandbox) GetEgress(ctx context.Context) (EgressStatus, error) {
	return fetch[EgressStatus](ctx, s.route("egress").get())
}

// SetEgress replaces the sandbox's egress, and closes the connections that it no longer allows. The
// sandbox's own token can only narrow it.
func (s *Sandbox) SetEgress(ctx context.Context, egress Egress) (EgressStatus, error) {
	return fetch[EgressStatus](ctx, s.route("egress").put().body(egress))
}
