package defined

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/jq"
)

// Models runs the catalog's command, or else asks a session what it offers.
func (d *Adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	switch {
	case d.Catalog != nil && len(d.Catalog.Argv) > 0:
		return d.list(ctx, h)
	case !d.canAskSession(h):
		return nil, harness.ErrNoCatalog
	}
	offered, err := d.askSession(ctx, h)
	return offered.Models, err
}

// DefaultModel is the one that a new session has.
func (d *Adapter) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	if !d.canAskSession(h) {
		return "", harness.ErrNoDefault
	}
	offered, err := d.askSession(ctx, h)
	if err == nil && offered.Default == "" {
		err = harness.ErrNoDefault
	}
	return offered.Default, err
}

// list runs the catalog's command. Its jq gets the output, as a string unless it is JSON,
// and yields ids or rows. Without one, the first word of each line is an id.
func (d *Adapter) list(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	lister := *h
	if d.Catalog.Argv[0] != program(d.Harness) { // else "command" applies
		lister.Command = d.Catalog.Argv[0]
	}
	query, err := jq.Compile(cmp.Or(d.Catalog.JQ, `split("\n")[] | capture("^\\s*(?<id>\\S+)").id`))
	if err != nil {
		return nil, err
	}
	req, remove, err := d.blankRequest()
	if err != nil {
		return nil, err
	}
	defer remove()
	out, err := lister.Ask(ctx, harness.Query{Args: d.Catalog.Argv[1:], Env: d.environment(req)})
	if err != nil {
		return nil, err
	}
	if d.Catalog.JQ == "" || !json.Valid(out) {
		out = wire.Encode(string(out))
	}
	rows, err := query.Filter(out)
	if err != nil {
		return nil, err
	}
	models := make([]harness.Model, len(rows))
	for i, row := range rows {
		if json.Unmarshal(row, &models[i].ID) != nil {
			wire.Parse(row, &models[i])
		}
		models[i].ID = strings.TrimSpace(models[i].ID)
		if models[i].ID == "" {
			return nil, fmt.Errorf(`the catalog's jq gave %s; make it give ids, or objects with an "id"`, row)
		}
	}
	if len(models) == 0 {
		return nil, errors.New("its catalog lists no models")
	}
	return models, nil
}
