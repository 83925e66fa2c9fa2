package opencode

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/model"
)

// Models reads a listing in which each id is followed by an indented JSON object.
func (adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	out, err := h.Output(ctx, "", "models", "--verbose")
	if err != nil {
		return nil, err
	}
	var models []harness.Model
	for _, rest := range bytes.Split(out, []byte("\n{\n"))[1:] {
		var m struct {
			ID, ProviderID string
			API            struct{ URL string }
			Limit          struct{ Context int64 }
			Variants       map[string]struct{}
			Cost           struct {
				Input, Output float64
				Cache         struct{ Read, Write float64 }
			}
		}
		if err := json.NewDecoder(strings.NewReader("{" + string(rest))).Decode(&m); err != nil {
			return nil, err
		}
		models = append(models, harness.Model{
			ID: m.ProviderID + "/" + m.ID, ContextWindow: m.Limit.Context, Endpoint: m.API.URL,
			Efforts: append([]string{}, slices.Sorted(maps.Keys(m.Variants))...),
			Price:   model.Price{Input: m.Cost.Input, Output: m.Cost.Output, CacheRead: m.Cost.Cache.Read, CacheWrite: m.Cost.Cache.Write}.Known(),
		})
	}
	if models == nil {
		return nil, errors.New("it lists no models; log in to a provider")
	}
	return models, nil
}

// DefaultModel takes two steps, because no command prints the model that "run" would take, and
// ACP picks another one. Trying a tool by hand stores a message under that model and asks none.
// The message goes to a database of our own, so that the user's sessions do not gain one.
func (adapter) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	dir, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	env := []string{"OPENCODE_DB=" + filepath.Join(dir, "opencode.db")}
	tryTool := []string{"debug", "agent", "build", "--tool", "read", "--params", `{"filePath": "."}`}
	if _, err := h.Ask(ctx, harness.Query{Args: tryTool, Env: env}); err != nil {
		return "", err
	}
	const sql = "select (data ->> 'providerID') || '/' || (data ->> 'modelID') as id from message"
	out, err := h.Ask(ctx, harness.Query{Args: []string{"db", sql, "--format", "json"}, Env: env})
	if err != nil {
		return "", err
	}
	var rows []struct{ ID string }
	if err := json.Unmarshal(out, &rows); err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0].ID, nil
}
