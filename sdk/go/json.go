package cloche

import "encoding/json"

// These types have a field with a unit. Their methods give it the form that it has in the HTTP API.

// MarshalJSON implements [json.Marshaler].
func (c Cell) MarshalJSON() ([]byte, error) { return encode(inUnits(&c)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Cell) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(c)) }

// MarshalJSON implements [json.Marshaler].
func (c CellResult) MarshalJSON() ([]byte, error) { return encode(inUnits(&c)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *CellResult) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(c)) }

// MarshalJSON implements [json.Marshaler].
func (c CheckpointSpec) MarshalJSON() ([]byte, error) { return encode(inUnits(&c)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *CheckpointSpec) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(c)) }

// MarshalJSON implements [json.Marshaler].
func (c Command) MarshalJSON() ([]byte, error) { return encode(inUnits(&c)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Command) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(c)) }

// MarshalJSON implements [json.Marshaler].
func (c CommandResult) MarshalJSON() ([]byte, error) { return encode(inUnits(&c)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *CommandResult) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(c)) }

// MarshalJSON implements [json.Marshaler].
func (d Defaults) MarshalJSON() ([]byte, error) { return encode(inUnits(&d)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Defaults) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(d)) }

// MarshalJSON implements [json.Marshaler].
func (f FileInfo) MarshalJSON() ([]byte, error) { return encode(inUnits(&f)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *FileInfo) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(f)) }

// MarshalJSON implements [json.Marshaler].
func (f Fork) MarshalJSON() ([]byte, error) { return encode(inUnits(&f)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Fork) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(f)) }

// MarshalJSON implements [json.Marshaler].
func (f ForkSpec) MarshalJSON() ([]byte, error) { return encode(inUnits(&f)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (f *ForkSpec) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(f)) }

// MarshalJSON implements [json.Marshaler].
func (p PreviewSpec) MarshalJSON() ([]byte, error) { return encode(inUnits(&p)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *PreviewSpec) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(p)) }

// MarshalJSON implements [json.Marshaler].
func (p ProcessInfo) MarshalJSON() ([]byte, error) { return encode(inUnits(&p)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *ProcessInfo) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(p)) }

// MarshalJSON implements [json.Marshaler].
func (s SandboxEvent) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SandboxEvent) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (s SandboxInfo) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SandboxInfo) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (s SandboxSpec) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SandboxSpec) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (s Script) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Script) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (s ScriptResult) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *ScriptResult) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (s SessionCommand) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SessionCommand) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (s SessionResult) MarshalJSON() ([]byte, error) { return encode(inUnits(&s)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SessionResult) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(s)) }

// MarshalJSON implements [json.Marshaler].
func (t ToolLimits) MarshalJSON() ([]byte, error) { return encode(inUnits(&t)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (t *ToolLimits) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(t)) }

// MarshalJSON implements [json.Marshaler].
func (u Usage) MarshalJSON() ([]byte, error) { return encode(inUnits(&u)) }

// UnmarshalJSON implements [json.Unmarshaler].
func (u *Usage) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, inUnits(u)) }
