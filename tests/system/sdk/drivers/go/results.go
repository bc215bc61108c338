package main

import (
	"encoding/json"
	"errors"
	"iter"
	"log"

	"cloche"
)

type object = map[string]any

func result(value any, err error) (reply, error) {
	if err != nil && !errors.Is(err, cloche.ErrIncomplete) {
		return reply{}, err
	}

	// The SDK keeps tokens out of JSON.
	switch value := value.(type) {
	case *cloche.Sandbox:
		return reply{Result: with(value, "token", value.Token())}, err
	case cloche.Fork:
		return reply{Result: with(value, "sandboxes", withTokens(value.Sandboxes))}, err
	case []*cloche.Sandbox:
		return reply{Result: withTokens(value)}, err
	}
	return reply{Result: value}, err
}

func withTokens(boxes []*cloche.Sandbox) (objects []object) {
	for _, box := range boxes {
		objects = append(objects, with(box, "token", box.Token()))
	}
	return objects
}

// with gives the JSON form of value, with one field set.
func with(value any, name string, field any) (form object) {
	text, err := json.Marshal(value)
	if err != nil || json.Unmarshal(text, &form) != nil {
		log.Fatalf("a %T is no JSON object: %v", value, err)
	}
	form[name] = field
	return form
}

// under restores the object that the API has around a value, where the SDK gives the value alone.
func under(name string) func(any, error) (reply, error) {
	return func(value any, err error) (reply, error) { return result(object{name: value}, err) }
}

func all[T any](sequence iter.Seq2[T, error]) (reply, error) {
	var items []T
	for item, err := range sequence {
		if err != nil {
			return result(items, err)
		}
		items = append(items, item)
	}
	return result(items, nil)
}
