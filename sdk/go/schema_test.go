package cloche_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cloche"
)

// tests/system/sdk holds the types of the routes to api/openapi.yaml. That leaves those of the
// Python tools, which this file holds to the schemas that the node gives for them.

type schema struct {
	Type       any
	Properties map[string]schema
	Items      *schema
}

var jsonTypes = map[reflect.Kind]string{
	reflect.Bool:   "boolean",
	reflect.Int:    "integer",
	reflect.Int64:  "integer",
	reflect.Slice:  "array",
	reflect.String: "string",
	reflect.Struct: "object",
}

func compare(t *testing.T, place string, goType reflect.Type, want schema) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if want.Type != nil && want.Type != jsonTypes[goType.Kind()] {
		t.Errorf("%s is a %v, for %v", place, goType, want.Type)
		return
	}
	if want.Items != nil {
		compare(t, place+"[]", goType.Elem(), *want.Items)
	}
	if goType.Kind() != reflect.Struct {
		return
	}

	var names []string
	for _, field := range reflect.VisibleFields(goType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		names = append(names, name)

		if unit := field.Tag.Get("unit"); unit != "" {
			expect(t, unit == "milliseconds", strings.HasSuffix(name, "_ms"))
		} else {
			compare(t, place+"."+name, field.Type, want.Properties[name])
		}
	}

	slices.Sort(names)
	if wanted := slices.Sorted(maps.Keys(want.Properties)); !slices.Equal(names, wanted) {
		t.Errorf("%s has the fields %v, for %v", place, names, wanted)
	}
}

func TestThePythonTypesFitTheirTools(t *testing.T) {
	needNode(t)
	inputs, outputs := map[string]schema{}, map[string]schema{}
	for _, tool := range must(client.ListTools(ctx))(t) {
		var input, output schema
		succeed(t, json.Unmarshal(tool.InputSchema, &input))
		json.Unmarshal(tool.OutputSchema, &output) // Other tools need have none.
		delete(output.Properties, "error")         // Only over MCP is a failure a result.
		inputs[tool.Name], outputs[tool.Name] = input, output
	}
	delete(inputs["run_python_cell"].Properties, "sandbox_id") // The handle gives that.

	compare(t, "Script", reflect.TypeFor[cloche.Script](), inputs["execute_python"])
	compare(t, "ScriptResult", reflect.TypeFor[cloche.ScriptResult](), outputs["execute_python"])
	compare(t, "Cell", reflect.TypeFor[cloche.Cell](), inputs["run_python_cell"])
	compare(t, "CellResult", reflect.TypeFor[cloche.CellResult](), outputs["run_python_cell"])
	compare(t, "Validation", reflect.TypeFor[cloche.Validation](), outputs["validate_script"])
	compare(t, "Report", reflect.TypeFor[cloche.EnvironmentReport](), outputs["check_environment"])
}
