package harness

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"fleetkit/lib/model"
)

// pi runs over its RPC mode, which takes messages and model changes during a turn.
type pi struct{}

func newPi(name string) *Harness {
	return &Harness{
		Name: name, Command: name, adapter: pi{},
		Traits: Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, LooseIDs: true},
		login:  login{variable: "PI_CODING_AGENT_DIR", home: ".pi/agent"},
	}
}

func (pi) begin(req Request) (launch, error) {
	// --session refuses an unknown id, where --session-id would start afresh in silence.
	args := slices.Concat([]string{"--mode", "rpc"},
		option("--model", req.Model), option("--thinking", req.Effort), option("--session", req.Session),
		piTools(req),
		when(req.Isolated, "--no-extensions --no-skills --no-prompt-templates --no-context-files --no-mcp --no-approve"))
	return launch{args: args, decoder: newPiTurn(req, false)}, nil
}

func piTools(req Request) []string {
	if req.Permissions == model.ReadOnly {
		return []string{"--tools", "read,grep,find,ls"}
	}
	return when(req.WasReadOnly, "--tools +bash,+edit,+write") // a session remembers its tools
}

func (pi) models(ctx context.Context, h *Harness) ([]Model, error) {
	out, err := h.output(ctx, piListModels, "--mode", "rpc", "--no-session")
	if err != nil {
		return nil, err
	}
	return readPiModels(out)
}

func (pi) defaultModel(ctx context.Context, h *Harness) (string, error) {
	return piDefaultModel(ctx, h)
}

// piDefaultModel reads the model of a session that has just begun.
func piDefaultModel(ctx context.Context, h *Harness, args ...string) (string, error) {
	out, err := h.output(ctx, `{"type":"get_state"}`+"\n", append(args, "--mode", "rpc", "--no-session")...)
	for line := range bytes.Lines(out) {
		var reply struct{ Data struct{ Model piModel } }
		parse(line, &reply)
		// With no login, pi reports a model whose provider is "unknown".
		if m := reply.Data.Model; m.ID != "" && m.Provider != "unknown" {
			return m.Provider + "/" + m.ID, nil
		}
	}
	return "", err
}

// piModel is a row of the catalog of pi or omp.
type piModel struct {
	ID, Provider, BaseURL string
	ContextWindow         int64
	Cost                  struct{ Input, Output, CacheRead, CacheWrite float64 }
	Reasoning             bool
	ThinkingLevelMap      map[string]*string          // pi
	Thinking              *struct{ Efforts []string } // omp
}

// piListModels asks over RPC, since the listing command rounds numbers and leaves out endpoints.
const piListModels = `{"type":"get_available_models"}` + "\n"

func readPiModels(out []byte) (models []Model, err error) {
	for line := range bytes.Lines(out) {
		var reply struct {
			Command, Error string
			Data           struct{ Models []piModel }
		}
		parse(line, &reply)
		if reply.Command == "get_available_models" && reply.Error != "" {
			return nil, errors.New(reply.Error)
		}
		for _, m := range reply.Data.Models {
			models = append(models, Model{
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

func (m piModel) efforts() []string {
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
