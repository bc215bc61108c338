package main

import (
	"encoding/json"
	"io/fs"
	"log"
	"strconv"

	"cloche"
)

// arguments are those that the SDK takes otherwise than in a type with the API's own JSON form.
type arguments struct {
	Name, Path, User, Local, Cwd, Mode, Signal, From, To, Tag string

	ProcessID      string `json:"process_id"`
	SandboxID      string `json:"sandbox_id"`
	IdempotencyKey string `json:"idempotency_key"`
	KeepOthers     bool   `json:"keep_others"`
	HangUpOnClose  bool   `json:"hang_up_on_close"`

	Kind                       cloche.ProcessKind
	Labels                     map[string]string
	Pools                      []cloche.PoolConfig
	Arguments                  json.RawMessage
	Include, Exclude, Files    []string
	Port, Rows, Columns, Limit int
	Close, Force               bool

	// For these, a zero differs from none.
	Offset, Length    *int64
	Depth             *int
	Follow, Recursive *bool
	Stdin             *string
}

// as reads a request's arguments as a T, and ignores those that a T lacks.
func as[T any](r request) (value T) {
	if err := json.Unmarshal(r.Args, &value); err != nil {
		log.Fatalf("%s: %v", r.Op, err)
	}
	return value
}

func or[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

func (a arguments) fileMode() fs.FileMode {
	bits, _ := strconv.ParseUint(a.Mode, 8, 32) // Without a mode it is 0, as the SDK wants.
	return fs.FileMode(bits)
}

func (a arguments) listOptions() cloche.ListOptions {
	options := cloche.ListOptions{Include: a.Include, Exclude: a.Exclude, PageSize: a.Limit}
	if options.Depth = or(a.Depth, 0); a.Depth != nil && *a.Depth == 0 {
		options.Depth = cloche.AllLevels
	}
	return options
}

func (a arguments) attachOptions() cloche.AttachOptions {
	return cloche.AttachOptions{
		Offset:        or(a.Offset, 0),
		NoFollow:      !or(a.Follow, true),
		HangUpOnClose: a.HangUpOnClose,
	}
}
