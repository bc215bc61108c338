package cloche

import "context"

// A GitClone is what to clone. The URL is reached from inside the sandbox, under its [Egress].
type GitClone struct {
	URL    string `json:"url"`
	Path   string `json:"path,omitzero"` // By default, a folder named after the URL.
	Branch string `json:"branch,omitzero"`
	Depth  int    `json:"depth,omitzero"` // By default, all of the history.
}

// GitClone clones a repository. Give the status's Root to [Sandbox.Repository] to work in it.
func (s *Sandbox) GitClone(ctx context.Context, clone GitClone) (GitStatus, error) {
	return fetch[GitStatus](ctx, s.route("git", "clone").post().body(clone, s.asUser()))
}

// GitPullStrategy is how a pull joins two histories.
type GitPullStrategy string

// The strategies of a pull.
const (
	PullFastForward GitPullStrategy = "fast_forward" // The default.
	PullMerge       GitPullStrategy = "merge"
	PullRebase      GitPullStrategy = "rebase"
)

// A GitPull is what to pull; by default, the current branch's upstream.
type GitPull struct {
	Remote   string          `json:"remote,omitzero"`
	Branch   string          `json:"branch,omitzero"`
	Strategy GitPullStrategy `json:"strategy,omitzero"`
}

// Pull pulls from a remote.
func (r *Repository) Pull(ctx context.Context, pull GitPull) (GitStatus, error) {
	return fetch[GitStatus](ctx, r.post("pull", pull))
}

// A GitPush is what to push; by default, the current branch.
type GitPush struct {
	Remote string `json:"remote,omitzero"`
	Branch string `json:"branch,omitzero"`
	Force  bool   `json:"force,omitzero"` // Overwrite the remote branch, if it is as last fetched.
}

// GitPushResult is what became of a remote branch.
type GitPushResult string

// The results of a push.
const (
	PushCreated   GitPushResult = "created"
	PushUpdated   GitPushResult = "updated"
	PushForced    GitPushResult = "forced"
	PushUnchanged GitPushResult = "unchanged"
)

// GitPushed is the result of [Repository.Push].
type GitPushed struct {
	Ref    string        `json:"ref"` // On the remote.
	Result GitPushResult `json:"result"`
}

// Push pushes to a remote.
func (r *Repository) Push(ctx context.Context, push GitPush) (GitPushed, error) {
	return fetch[GitPushed](ctx, r.post("push", push))
}
