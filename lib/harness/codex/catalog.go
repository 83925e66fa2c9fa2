package codex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
)

func (adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	out, err := h.Output(ctx, "", "debug", "models")
	if err != nil {
		return nil, err
	}
	var listing struct {
		Models []struct {
			Slug, Description, Visibility string
			Window                        int64                     `json:"context_window"`
			Levels                        []struct{ Effort string } `json:"supported_reasoning_levels"`
		}
	}
	wire.Parse(out, &listing)
	if listing.Models == nil {
		return nil, errors.New("codex debug models lists no models; upgrade it")
	}
	models := make([]harness.Model, len(listing.Models))
	for i, m := range listing.Models {
		models[i] = harness.Model{ID: m.Slug, ContextWindow: m.Window, Efforts: []string{}}
		if m.Visibility != "hide" { // A hidden model is not one for a person to pick.
			models[i].Description = m.Description
		}
		for _, level := range m.Levels {
			models[i].Efforts = append(models[i].Efforts, level.Effort)
		}
	}
	return models, nil
}

// defaults is what the app server has said so far of its default model.
type defaults struct {
	configured, builtIn string
	replies             int
}

func readDefaults(out []byte) (d defaults) {
	for line := range bytes.Lines(out) {
		var reply struct {
			ID     string
			Result struct {
				Config struct{ Model string }
				Data   []struct {
					Model     string
					IsDefault bool
				}
			}
		}
		if !wire.Parse(line, &reply) || reply.ID == "" {
			continue
		}
		d.replies++
		d.configured = cmp.Or(d.configured, reply.Result.Config.Model)
		for _, m := range reply.Result.Data {
			if m.IsDefault {
				d.builtIn = m.Model
			}
		}
	}
	return d
}

// DefaultModel starts no thread, since that would start the user's MCP servers.
func (adapter) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	const requests = hello + `{"id": "config/read", "method": "config/read", "params": {}}
{"id": "model/list", "method": "model/list", "params": {}}
`
	answered := func(out []byte) bool { return readDefaults(out).replies >= strings.Count(requests, "\n") }
	out, err := h.Ask(ctx, harness.Query{Args: []string{"app-server"}, Stdin: requests, Answered: answered})
	defaults := readDefaults(out)
	return cmp.Or(defaults.configured, defaults.builtIn), err
}
