package cloche

import (
	"context"
	"encoding/json"
)

// A Tool is something that a plugin offers to agents.
type Tool struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitzero"`
	Description  string          `json:"description"` // For a model to read.
	Toolset      string          `json:"toolset,omitzero"`
	InputSchema  json.RawMessage `json:"input_schema"`
	OutputSchema json.RawMessage `json:"output_schema,omitzero"` // Of a result's Structured.

	ReadOnly       bool `json:"read_only"`
	Destructive    bool `json:"destructive"`
	Idempotent     bool `json:"idempotent"`
	OpenWorld      bool `json:"open_world"`
	OperatorOnly   bool `json:"operator_only"` // It is hidden from MCP and from sandboxes' tokens.
	MakesSandboxes bool `json:"makes_sandboxes"`
}

// A ToolResult is what a tool gives back.
type ToolResult struct {
	Content    []Content       `json:"content,omitzero"`    // For a model to read.
	Structured json.RawMessage `json:"structured,omitzero"` // For a program to read.
	IsError    bool            `json:"is_error"`            // The work went badly, as on a timeout.
}

// ContentType is the kind of a [Content].
type ContentType string

// The types of content.
const (
	ContentText  ContentType = "text"  // It has Text.
	ContentImage ContentType = "image" // It has Data.
	ContentAudio ContentType = "audio" // It has Data.
	ContentFile  ContentType = "file"  // It has a URI, and Text or Data.
)

// Content is a part of a tool's result.
type Content struct {
	Type     ContentType `json:"type"`
	Text     string      `json:"text,omitzero"`
	Data     []byte      `json:"data,omitzero"`
	MIMEType string      `json:"mime_type,omitzero"`
	URI      string      `json:"uri,omitzero"`
}

// ListTools returns the tools that the client's token may call.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	return fetchList[Tool](ctx, c.route("tools").get(), "tools")
}

// CallTool calls a tool with arguments that encode as a JSON object, or with nil for none. Work
// that went badly is no error: see the result.
func (c *Client) CallTool(ctx context.Context, name string, arguments any) (ToolResult, error) {
	return fetch[ToolResult](ctx, c.route("tools", name).post().body(arguments))
}

// callTyped calls a tool whose structured result is a T.
func callTyped[T any](
	ctx context.Context, client *Client, name string, arguments ...any,
) (value T, content []Content, err error) {
	result, err := fetch[ToolResult](ctx, client.route("tools", name).post().body(arguments...))
	if err != nil {
		return value, nil, err
	}
	value, err = decode[T](result.Structured)
	return value, result.Content, err
}
