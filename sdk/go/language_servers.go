package cloche

import "context"

// A LanguageServer is one that is installed in a sandbox.
type LanguageServer struct {
	Name      string   `json:"name"`
	Languages []string `json:"languages,omitzero"`
	Argv      []string `json:"argv,omitzero"`
}

// ListLanguageServers returns those that the sandbox has now.
func (s *Sandbox) ListLanguageServers(ctx context.Context) ([]LanguageServer, error) {
	return fetchList[LanguageServer](ctx, s.route("language-servers").get(), "language_servers")
}

// DialLanguageServer starts a server, named itself or by its language, and connects to its stdin
// and stdout. It runs in dir, or by default in the working directory. Closing the connection ends it.
func (s *Sandbox) DialLanguageServer(ctx context.Context, name, dir string) (*Conn, error) {
	return s.route("language-servers", name).get().query(fields{"cwd": dir}, s.asUser()).upgrade(ctx)
}
