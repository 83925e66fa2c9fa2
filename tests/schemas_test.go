package tests

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"fleetkit/lib/cli"
	"fleetkit/lib/home"
	"fleetkit/lib/project"
	"fleetkit/lib/project/bootstrap"
	"fleetkit/lib/task"
)

func TestSchemasDescribeEveryKey(t *testing.T) {
	for name, value := range map[string]any{"task": task.Task{}, "fleet": home.Settings{}, "project": project.File{}, "init": bootstrap.Report{}, "short": cli.Short{}} {
		schema, err := jsonschema.NewCompiler().Compile("../schemas/" + name + ".schema.json")
		if err != nil {
			t.Fatal(err)
		}
		describes(t, name, reflect.TypeOf(value), []*jsonschema.Schema{schema})
	}
}

// describes checks that the schemas of one place name every key that a Go type can put there.
func describes(t *testing.T, place string, typ reflect.Type, schemas []*jsonschema.Schema, within ...reflect.Type) {
	if slices.Contains(within, typ) {
		return // an audit holds the earlier ones
	}
	within = append(within, typ)
	properties, elements := map[string][]*jsonschema.Schema{}, []*jsonschema.Schema{}
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if s == nil {
			continue
		}
		queue = slices.Concat(queue, []*jsonschema.Schema{s.Ref}, s.AllOf, s.AnyOf, s.OneOf)
		for key, property := range s.Properties {
			properties[key] = append(properties[key], property)
		}
		values, _ := s.AdditionalProperties.(*jsonschema.Schema)
		elements = append(elements, s.Items2020, values)
	}
	switch typ.Kind() {
	case reflect.Pointer:
		describes(t, place, typ.Elem(), schemas, within...)
	case reflect.Slice, reflect.Map:
		describes(t, place+"[]", typ.Elem(), elements, within...)
	case reflect.Struct:
		for field := range typ.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case key == "" && field.Anonymous:
				describes(t, place, field.Type, schemas, within...)
			case key == "" || key == "-":
			case properties[key] == nil:
				t.Errorf("no schema has %s.%s (%s.%s)", place, key, typ, field.Name)
			default:
				describes(t, place+"."+key, field.Type, properties[key], within...)
			}
		}
	}
}
