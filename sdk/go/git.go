package cloche

import "context"

// A Repository is a handle on a git repository in a sandbox, by way of the image's own git. For
// what it lacks, such as init and log, run git as a command.
type Repository struct {
	sandbox *Sandbox
	path    string
}

// Repository takes the path of a repository, or of a folder in one. It does not ask the node.
func (s *Sandbox) Repository(path string) *Repository { return &Repository{s, path} }

func (r *Repository) get(name string) *call {
	return r.sandbox.route("git", name).get().query(r.sandbox.at(r.path))
}

func (r *Repository) post(name string, parts ...any) *call {
	return r.sandbox.route("git", name).post().body(append(parts, r.sandbox.at(r.path))...)
}

// GitChange is what happened to a file.
type GitChange string

// The changes that git tells apart.
const (
	GitUnchanged   GitChange = "unchanged"
	GitAdded       GitChange = "added"
	GitModified    GitChange = "modified"
	GitDeleted     GitChange = "deleted"
	GitRenamed     GitChange = "renamed"
	GitCopied      GitChange = "copied"
	GitTypeChanged GitChange = "type_changed"
	GitUntracked   GitChange = "untracked"
	GitConflicted  GitChange = "conflicted"
)

// GitStatus is a repository's branch, its distance from upstream, and its changed files.
type GitStatus struct {
	Root      string    `json:"root"`            // Its top folder.
	Branch    string    `json:"branch,omitzero"` // Empty if HEAD is detached.
	Commit    string    `json:"commit,omitzero"` // Empty before the first.
	Upstream  string    `json:"upstream,omitzero"`
	Ahead     int       `json:"ahead"`
	Behind    int       `json:"behind"`
	Clean     bool      `json:"clean"`
	Files     []GitFile `json:"files,omitzero"`
	Truncated bool      `json:"truncated"` // There were more files than fit in 1 MiB.
}

// A GitFile is a changed file.
type GitFile struct {
	Path     string    `json:"path"` // From the repository's root.
	OldPath  string    `json:"old_path,omitzero"`
	Staged   GitChange `json:"staged"`
	Unstaged GitChange `json:"unstaged"`
}

// Status returns the repository's status.
func (r *Repository) Status(ctx context.Context) (GitStatus, error) {
	return fetch[GitStatus](ctx, r.get("status"))
}

// A GitComparison is what to compare; by default, the working tree against the index.
type GitComparison struct {
	Staged bool     // The index against HEAD, or against From.
	From   string   // A revision.
	To     string   // A revision. It needs From.
	Files  []string // Only these files and folders.
}

// A GitDiff is a patch, and counts for each file.
type GitDiff struct {
	Files     []GitFileDiff `json:"files,omitzero"`
	Patch     string        `json:"patch"`     // With invalid UTF-8 replaced.
	Truncated bool          `json:"truncated"` // The patch or the list was over 1 MiB.
}

// A GitFileDiff counts the changed lines of a file.
type GitFileDiff struct {
	Path      string `json:"path"`
	OldPath   string `json:"old_path,omitzero"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	Binary    bool   `json:"binary"`
}

// Diff compares revisions, the index or the working tree.
func (r *Repository) Diff(ctx context.Context, comparison GitComparison) (GitDiff, error) {
	return fetch[GitDiff](ctx, r.get("diff").query(fields{
		"staged": comparison.Staged,
		"from":   comparison.From,
		"to":     comparison.To,
		"files":  comparison.Files,
	}))
}

// Add stages files and folders, which are not globs. With none, it stages every change.
func (r *Repository) Add(ctx context.Context, files ...string) (GitStatus, error) {
	return fetch[GitStatus](ctx, r.post("add", fields{"files": files}))
}

// A GitCommit asks for a commit. It needs no author.
type GitCommit struct {
	Message     string `json:"message"`
	AuthorName  string `json:"author_name,omitzero"`
	AuthorEmail string `json:"author_email,omitzero"`
	All         bool   `json:"all,omitzero"` // Include unstaged changes to tracked files.
	AllowEmpty  bool   `json:"allow_empty,omitzero"`
}

// Commit commits what is staged.
func (r *Repository) Commit(ctx context.Context, commit GitCommit) (GitStatus, error) {
	return fetch[GitStatus](ctx, r.post("commit", commit))
}

// A GitBranch is a local or a remote branch.
type GitBranch struct {
	Name     string `json:"name"`
	Commit   string `json:"commit"`
	Upstream string `json:"upstream,omitzero"`
	Current  bool   `json:"current"`
	Remote   bool   `json:"remote"`
}

// ListBranches returns the local and the remote branches.
func (r *Repository) ListBranches(ctx context.Context) ([]GitBranch, error) {
	return fetchList[GitBranch](ctx, r.get("branches"), "branches")
}

// CreateBranch starts a branch at the revision from, or at HEAD if that is empty. It returns the
// branches afterwards.
func (r *Repository) CreateBranch(ctx context.Context, name, from string) ([]GitBranch, error) {
	return fetchList[GitBranch](ctx, r.post("branches", fields{"name": name, "from": from}), "branches")
}

// DeleteBranchOptions are those of [Repository.DeleteBranch].
type DeleteBranchOptions struct {
	Force bool // Even if it is not merged.
}

// DeleteBranch deletes a branch, and returns those that are left.
func (r *Repository) DeleteBranch(
	ctx context.Context, name string, options DeleteBranchOptions,
) ([]GitBranch, error) {
	call := r.sandbox.route("git", "branches").delete()
	call.query(r.sandbox.at(r.path), fields{"name": name, "force": options.Force})
	return fetchList[GitBranch](ctx, call, "branches")
}

// A GitCheckout is what to check out.
type GitCheckout struct {
	Ref    string `json:"ref"`             // A branch, a tag or a commit; never a file.
	Create bool   `json:"create,omitzero"` // Make a branch of that name first.
}

// Checkout checks out a branch, a tag or a commit.
func (r *Repository) Checkout(ctx context.Context, checkout GitCheckout) (GitStatus, error) {
	return fetch[GitStatus](ctx, r.post("checkout", checkout))
}
