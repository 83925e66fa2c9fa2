package defined

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/acp"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/jq"
	"fleetkit/lib/model"
)

func (d *Adapter) beginACP(req harness.Request, compiled expressions) harness.Launch {
	l := acp.Launch(d.dialect(compiled), req)
	l.Args, l.Env = d.acpCommand(req)
	l.Files = d.files(req)
	l.NoAbort = d.CancelForgets
	return l
}

// acpCommand adds neither "bypass" nor "resume", since the protocol sees to both.
func (d *Adapter) acpCommand(req harness.Request) (args, env []string) {
	argv := d.ACP[1:]
	if req.Permissions == model.ReadOnly {
		argv = slices.Concat(argv, d.ReadOnly)
	}
	if req.Isolated {
		argv = slices.Concat(argv, d.Isolated)
	}
	var entries home.Argv
	for _, name := range slices.Sorted(maps.Keys(d.Env)) {
		entries = append(entries, []string{name + "=" + d.Env[name]})
	}
	args, _ = expand(argv, d.values(req))
	env, _ = expand(entries, d.values(req))
	return args, env
}

func (d *Adapter) files(req harness.Request) map[string]string {
	files := map[string]string{}
	for name, text := range d.Files {
		files[filepath.Join(req.Scratch, name)] = text
	}
	return files
}

func (d *Adapter) dialect(compiled expressions) acp.Dialect {
	stderr := reader("stderr", compiled.stderr)
	return acp.Dialect{
		Capabilities: json.RawMessage(d.Capabilities), Usage: d.Usage, ModelID: compiled.modelID,
		ModelInArgs: mentions(d.ACP, "{model}"), EffortInArgs: mentions(d.ACP, "{effort}"),
		Events: reader("events", compiled.events),
		Stderr: func(line []byte) []model.Event { return stderr(wire.Encode(string(line))) },
	}
}

// reader returns what runs an optional expression. It tells of the first error only, since every
// line may give the same one.
func reader(key string, query *jq.Query) func(input []byte) []model.Event {
	told := false
	return func(input []byte) []model.Event {
		if query == nil {
			return nil
		}
		events, err := translate(query, input)
		if err != nil && !told {
			told = true
			return wire.Say(model.Notice, "the harness's "+key+": "+err.Error())
		}
		return events
	}
}

// canAskSession keeps us from starting, just to ask it, a command line that nobody has ever run.
func (d *Adapter) canAskSession(h *harness.Harness) bool { return d.ACP != nil && !h.Untried }

func (d *Adapter) askSession(ctx context.Context, h *harness.Harness) (acp.Catalog, error) {
	compiled, err := d.compiled()
	if err != nil {
		return acp.Catalog{}, err
	}
	var q harness.Query
	q.Args, q.Env = d.acpCommand(harness.Request{})
	return acp.ReadCatalog(ctx, h, d.dialect(compiled), q)
}
