package edit

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
)

// Step is one generation in a home's history, and how it differs from the one before.
type Step struct {
	Generation string    `json:"generation"`
	At         time.Time `json:"at,omitzero"` // absent for files that no command has used yet
	Current    bool      `json:"current"`
	Changes    []Change  `json:"changes"`
}

// History lists a home's pairs, oldest first, ending with today's.
func History(h *home.Home) ([]Step, error) {
	epochs, err := routing.History(h)
	if err != nil {
		return nil, err
	}
	today, err := routing.ReadPair(h)
	if err != nil {
		return nil, err
	}
	if len(epochs) == 0 || epochs[len(epochs)-1].Generation != today.ID() {
		epochs = append(epochs, routing.Epoch{Generation: today.ID()})
	}
	var steps []Step
	var before routing.Pair
	for i, epoch := range epochs {
		files, current := today, i == len(epochs)-1
		if !current {
			if files, err = routing.Stored(h, epoch.Generation); err != nil {
				continue // control gc has deleted it.
			}
		}
		steps = append(steps, Step{epoch.Generation, epoch.At, current, Diff(before, files)})
		before = files
	}
	return steps, nil
}

// Rollback makes an earlier generation the current one: the one whose id starts with prefix,
// or else the one before today's. It works even when today's files are broken.
func (e Editor) Rollback(ctx context.Context, prefix string) (Result, error) {
	return e.replace(ctx, func(old routing.Pair) (routing.Pair, error) {
		steps, err := History(e.Home)
		if err != nil {
			return old, err
		}
		var found []string
		for _, step := range slices.Backward(steps) {
			if prefix == "" && step.Current {
				continue
			}
			if strings.HasPrefix(step.Generation, prefix) && !slices.Contains(found, step.Generation) {
				found = append(found, step.Generation)
			}
		}
		switch {
		case found == nil && prefix == "":
			return old, fault.Refuse(fault.UnknownGeneration, "there is no earlier generation to go back to")
		case found == nil:
			return old, fault.Refuse(fault.UnknownGeneration, "no generation's id starts with %q; see model-index history", prefix)
		case len(found) > 1 && prefix != "":
			return old, fault.Refuse(fault.UnknownGeneration, "%q could be %s; give more of the id", prefix, strings.Join(found, " or "))
		case found[0] == old.ID():
			return old, nil
		}
		return routing.Stored(e.Home, found[0])
	})
}

// Change is one value that differs between two pairs. From or To is absent where the value is.
type Change struct {
	File string         `json:"file"`
	Path string         `json:"path"`
	From jsontext.Value `json:"from,omitzero"`
	To   jsontext.Value `json:"to,omitzero"`
}

func (c Change) String() string {
	switch {
	case c.From == nil:
		return c.Path + ": " + string(c.To)
	case c.To == nil:
		return c.Path + ": " + string(c.From) + " removed"
	}
	return c.Path + ": " + string(c.From) + " -> " + string(c.To)
}

// Diff lists what differs between two pairs, layout aside.
func Diff(old, now routing.Pair) []Change {
	return slices.Concat(diff(routing.IndexFile, old.Index, now.Index), diff(routing.DispatchFile, old.Dispatch, now.Dispatch))
}

func diff(file string, old, now []byte) (changes []Change) {
	from, to := leaves(file, old), leaves(file, now)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if string(from[path]) != string(to[path]) {
			changes = append(changes, Change{file, path, from[path], to[path]})
		}
	}
	return changes
}

// leaves flattens a file into the values that a person thinks of as one: an id, a list, a rule.
func leaves(file string, data []byte) map[string]jsontext.Value {
	all := map[string]jsontext.Value{}
	var walk func(path string, value jsontext.Value)
	walk = func(path string, value jsontext.Value) {
		isRule := strings.HasPrefix(path, ".rules.")
		hasParts := value.Kind() == '{' || path == ".rules"
		if isRule || !hasParts {
			all[strings.TrimPrefix(path, ".")] = value
			return
		}
		spans, _ := spansOf(value)
		for _, at := range spans {
			walk(path+"."+at.name, value[at.value:at.end])
		}
	}
	value := jsontext.Value(slices.Clone(jsonx.Text(data)))
	if value.Compact() == nil && value.IsValid() {
		walk("", value)
	} else if data != nil {
		all[file] = jsontext.Value(`"malformed"`)
	}
	return all
}
