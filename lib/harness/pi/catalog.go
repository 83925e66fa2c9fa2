package pi

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

func (adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	out, err := h.Output(ctx, ListModels, "--mode", "rpc", "--no-session")
	if err != nil {
		return nil, err
	}
	return ReadModels(out)
}

func (adapter) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	return DefaultModel(ctx, h)
}

// DefaultModel reads the model of a session that has just begun.
func DefaultModel(ctx context.Context, h *harness.Harness, args ...string) (string, error) {
	out, err := h.Output(ctx, `{"type":"get_state"}`+"\n", append(args, "--mode", "rpc", "--no-session")...)
	for line := range bytes.Lines(out) {
		var reply struct{ Data struct{ Model catalogRow } }
		wire.Parse(line, &reply)
		// With no login, pi reports a model whose provider is "unknown".
		if m := reply.Data.Model; m.ID != "" && m.Provider != "unknown" {
			return m.Provider + "/" + m.ID, nil
		}
	}
	return "", err
}

// catalogRow is a row of the catalog of pi or omp.
type catalogRow struct {
	ID, Provider, BaseURL string
	ContextWindow         int64
	Cost                  struct{ Input, Output, CacheRead, CacheWrite float64 }
	Reasoning             bool
	ThinkingLevelMap      map[string]*string          // pi
	Thinking              *struct{ Efforts []string } // omp
}

// ListModels asks over RPC, since the listing command rounds numbers and leaves out endpoints.
const ListModels = `{"type":"get_available_models"}` + "\n"

// ReadModels reads the answer to ListModels.
func ReadModels(out []byte) (models []harness.Model, err error) {
	for line := range bytes.Lines(out) {
		var reply struct {
			Command, Error string
			Data           struct{ Models []catalogRow }
		}
		wire.Parse(line, &reply)
		if reply.Command == "get_available_models" && reply.Error != "" {
			return nil, errors.New(reply.Error)
		}
		for _, m := range reply.Data.Models {
			models = append(models, harness.Model{
				ID: m.Provider + "/" + m.ID, ContextWindow: m.ContextWindow, Efforts: m.efforts(),
				Endpoint: m.BaseURL, Price: model.Price(m.Cost).Known(),
			})
		}
	}
	if models == nil {
		return nil, errors.New("it lists no models; log in to a provider")
	}
	return models, nil
}

func (m catalogRow) efforts() []string {
	switch {
	case !m.Reasoning:
		return []string{}
	case m.Thinking != nil:
		return m.Thinking.Efforts
	}
	// A null in the map removes a level, and the top two exist only when it names them.
	return slices.DeleteFunc([]string{"off", "minimal", "low", "medium", "high", "xhigh", "max"}, func(level string) bool {
		sent, named := m.ThinkingLevelMap[level]
		return sent == nil && (named || level == "xhigh" || level == "max")
	})
}
