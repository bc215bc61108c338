package cloche

import "context"

// A Search is what to look for in files. Binary files, links and .git are passed over.
type Search struct {
	Pattern    string   `json:"pattern"`          // In the syntax of [regexp].
	Path       string   `json:"path,omitzero"`    // A folder or one file; "." by default.
	Literal    bool     `json:"literal,omitzero"` // Take the pattern as plain text.
	IgnoreCase bool     `json:"ignore_case,omitzero"`
	Multiline  bool     `json:"multiline,omitzero"` // Match whole files, and not line by line.
	Include    []string `json:"include,omitzero"`   // Globs. If there are any, a file must match one.
	Exclude    []string `json:"exclude,omitzero"`   // Globs of files and folders to leave out.
	Limit      int      `json:"limit,omitzero"`     // The most matches to return; 1,000 by default.
}

// Matches are the result of [Sandbox.Search].
type Matches struct {
	Matches       []Match       `json:"matches,omitzero"`
	FilesSearched int           `json:"files_searched"`
	BinaryFiles   int           `json:"binary_files"`
	Skipped       []SkippedFile `json:"skipped,omitzero"`
	Truncated     bool          `json:"truncated"` // There were more than are listed.
}

// A Match is the first in its line.
type Match struct {
	Path   string `json:"path"`   // Absolute.
	Line   int    `json:"line"`   // From 1.
	Column int    `json:"column"` // From 1, in bytes.
	Text   string `json:"text"`   // The line, or of a long one the KiB around the match.
}

// A SkippedFile could not be searched or written, and is unchanged.
type SkippedFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Search finds text in files.
func (s *Sandbox) Search(ctx context.Context, search Search) (Matches, error) {
	return fetch[Matches](ctx, s.route("search").post().body(search, s.asUser()))
}

// A Replacement has the fields of a [Search], and what takes the place of every match.
type Replacement struct {
	Pattern    string   `json:"pattern"`
	With       string   `json:"replacement"` // Unless Literal, `\1` to `\9` are groups; "$1" is not.
	Path       string   `json:"path,omitzero"`
	Literal    bool     `json:"literal,omitzero"`
	IgnoreCase bool     `json:"ignore_case,omitzero"`
	Multiline  bool     `json:"multiline,omitzero"`
	Include    []string `json:"include,omitzero"`
	Exclude    []string `json:"exclude,omitzero"`
	DryRun     bool     `json:"dry_run,omitzero"` // Count, and change nothing.
}

// Replaced is the result of [Sandbox.Replace].
type Replaced struct {
	Files         []ChangedFile `json:"files,omitzero"`
	Replacements  int           `json:"replacements"`
	FilesSearched int           `json:"files_searched"`
	BinaryFiles   int           `json:"binary_files"`
	Skipped       []SkippedFile `json:"skipped,omitzero"`
	Truncated     bool          `json:"truncated"` // More were changed than are listed.
}

// A ChangedFile had matches.
type ChangedFile struct {
	Path         string `json:"path"`
	Replacements int    `json:"replacements"`
}

// Replace changes every match. Each file is replaced at one stroke, but the set of them is not.
func (s *Sandbox) Replace(ctx context.Context, replacement Replacement) (Replaced, error) {
	return fetch[Replaced](ctx, s.route("replace").post().body(replacement, s.asUser()))
}
