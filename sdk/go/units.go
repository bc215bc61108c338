package cloche

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"reflect"
	"strconv"
	"sync"
	"time"
)

// Never is the length of a lease that does not end, or of an idle time that never runs out. The
// HTTP API writes it as 0, whereas a zero [time.Duration] asks for the node's default.
const Never time.Duration = math.MaxInt64

// The API's forms of a time.Duration and an fs.FileMode. A field's tag "unit" chooses one.
type (
	seconds      time.Duration
	lifetime     time.Duration // In seconds, with 0 for Never.
	milliseconds time.Duration
	octal        fs.FileMode
)

var units = map[string]reflect.Type{
	"seconds":      reflect.TypeFor[seconds](),
	"lifetime":     reflect.TypeFor[lifetime](),
	"milliseconds": reflect.TypeFor[milliseconds](),
	"octal":        reflect.TypeFor[octal](),
}

var twins sync.Map // From one reflect.Type to another.

// inUnits views a struct as its twin, whose tagged fields have the types above. Those have the
// underlying types of the originals, so the two structs are laid out alike. The twin has no methods,
// so it can serve the original's MarshalJSON and UnmarshalJSON.
func inUnits[T any](value *T) any {
	original := reflect.TypeFor[T]()
	twin, ok := twins.Load(original)
	if !ok {
		members := make([]reflect.StructField, original.NumField())
		for i := range members {
			members[i] = original.Field(i)
			if unit, ok := units[members[i].Tag.Get("unit")]; ok {
				members[i].Type = unit
			}
		}
		twin, _ = twins.LoadOrStore(original, reflect.StructOf(members))
	}
	return reflect.NewAt(twin.(reflect.Type), reflect.ValueOf(value).UnsafePointer()).Interface()
}

// encode does not escape HTML, which would make source code up to six times as large.
func encode(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes()), err
}

func marshalDuration[D ~int64](duration D, unit time.Duration) ([]byte, error) {
	return strconv.AppendFloat(nil, float64(duration)/float64(unit), 'f', -1, 64), nil
}

func unmarshalDuration[D ~int64](text []byte, duration *D, unit time.Duration) error {
	var count float64
	err := json.Unmarshal(text, &count)
	*duration = D(math.Round(count * float64(unit)))
	return err
}

func (s seconds) MarshalJSON() ([]byte, error)     { return marshalDuration(s, time.Second) }
func (s *seconds) UnmarshalJSON(text []byte) error { return unmarshalDuration(text, s, time.Second) }

func (m milliseconds) MarshalJSON() ([]byte, error) { return marshalDuration(m, time.Millisecond) }

func (m *milliseconds) UnmarshalJSON(text []byte) error {
	return unmarshalDuration(text, m, time.Millisecond)
}

func (l lifetime) MarshalJSON() ([]byte, error) {
	if l == lifetime(Never) {
		l = 0
	}
	return marshalDuration(l, time.Second)
}

func (l *lifetime) UnmarshalJSON(text []byte) error {
	err := unmarshalDuration(text, l, time.Second)
	if err == nil && *l == 0 && string(text) != "null" {
		*l = lifetime(Never)
	}
	return err
}

// Go keeps these bits of a mode elsewhere than Unix does.
var specialBits = map[fs.FileMode]uint64{
	fs.ModeSetuid: 0o4000,
	fs.ModeSetgid: 0o2000,
	fs.ModeSticky: 0o1000,
}

func (o octal) String() string {
	bits := uint64(o) & 0o7777
	for flag, bit := range specialBits {
		if fs.FileMode(o)&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%04o", bits)
}

func (o octal) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

func (o *octal) UnmarshalText(text []byte) error {
	bits, err := strconv.ParseUint(string(text), 8, 12)
	mode := fs.FileMode(bits).Perm()
	for flag, bit := range specialBits {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	*o = octal(mode)
	return err
}
