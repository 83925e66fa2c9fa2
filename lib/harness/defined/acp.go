package defined

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/acp"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/jq"
	"fleetkit/lib/model"
)

func (d *Adapter) beginACP(req harness.Request, compiled expressions) harness.Launch {
	l := acp.Launch(d.dialect(compiled), req)
	l.Args, l.Env = d.acpArgs(req), d.environment(req)
	l.Files = d.files(req)
	l.NoAbort = d.CancelForgets
	return l
}

// acpArgs adds neither "bypass" nor "resume", since the protocol sees to both.
func (d *Adapter) acpArgs(req harness.Request) []string {
	argv := d.ACP[1:]
	if req.Permissions == model.ReadOnly {
		argv = slices.Concat(argv, d.ReadOnly)
	}
	if req.Isolated {
		argv = slices.Concat(argv, d.Isolated)
	}
	args, _ := expand(argv, d.values(req))
	return args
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
	req, remove, err := d.blankRequest()
	if err != nil {
		return acp.Catalog{}, err
	}
	defer remove()
	q := harness.Query{Args: d.acpArgs(req), Env: d.environment(req)}
	return acp.ReadCatalog(ctx, h, d.dialect(compiled), q, req.Dir)
}

// blankRequest stands in for a turn while we only ask the agent a question. It has an empty
// workspace and the definition's files, on which the command line and the models may depend.
func (d *Adapter) blankRequest() (req harness.Request, remove func(), err error) {
	top, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return req, nil, err
	}
	remove = func() { _ = os.RemoveAll(top) }
	req = harness.Request{Dir: filepath.Join(top, "empty"), Scratch: filepath.Join(top, "scratch")}
	err = errors.Join(disk.MkdirAll(req.Dir), disk.MkdirAll(req.Scratch), harness.WriteFiles(d.files(req)))
	if err != nil {
		remove()
	}
	return req, remove, err
}
