package defined

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/jq"
)

// Models runs the catalog's command. Its jq gets the output, as a string unless it is JSON,
// and yields ids or rows. Without one, the first word of each line is an id.
func (d *Adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	if d.Catalog == nil || len(d.Catalog.Argv) == 0 {
		return nil, harness.ErrNoCatalog
	}
	lister := *h
	if first := slices.Concat(d.Headless, d.Interactive)[0][0]; d.Catalog.Argv[0] != first { // else "command" applies
		lister.Command = d.Catalog.Argv[0]
	}
	query, err := jq.Compile(cmp.Or(d.Catalog.JQ, `split("\n")[] | capture("^\\s*(?<id>\\S+)").id`))
	if err != nil {
		return nil, err
	}
	out, err := lister.Output(ctx, "", d.Catalog.Argv[1:]...)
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

func (*Adapter) DefaultModel(context.Context, *harness.Harness) (string, error) {
	return "", harness.ErrNoDefault
}
