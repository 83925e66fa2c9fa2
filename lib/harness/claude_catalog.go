package harness

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/model"
)

var claudePrice = lazy(`\$([\d.]+)/\$([\d.]+) per Mtok`)

// claudeQueryArgs must not have --model, as claude would add whatever that names to its catalog.
func claudeQueryArgs() []string {
	return strings.Fields(claudeStream + " --no-session-persistence --safe-mode --strict-mcp-config")
}

func claudeRequests(requests ...claudeRequest) string {
	var lines outbox
	for _, r := range requests {
		lines.post(claudeControl(r))
	}
	return string(lines.take())
}

// askClaude sends one control request.
func askClaude(ctx context.Context, h *Harness, subtype string) ([]byte, error) {
	return h.output(ctx, claudeRequests(claudeRequest{Subtype: subtype}), claudeQueryArgs()...)
}

// defaultModel does not go by the catalog's row "default", which ignores the user's settings.
func (claude) defaultModel(ctx context.Context, h *Harness) (string, error) {
	out, err := askClaude(ctx, h, "get_settings")
	for line := range bytes.Lines(out) {
		var reply struct {
			Response struct {
				Response struct{ Applied struct{ Model string } }
			}
		}
		parse(line, &reply)
		if id := reply.Response.Response.Applied.Model; id != "" {
			return id, nil
		}
	}
	return "", err
}

func (claude) models(ctx context.Context, h *Harness) ([]Model, error) {
	sent := 1
	out, err := h.ask(ctx, query{
		args: claudeQueryArgs(), stdin: claudeRequests(claudeRequest{Subtype: "initialize"}),
		answered: func(out []byte) bool { return readClaudeListing(out).isComplete() },

		// claude does not answer requests in order, so each waits for the reply to the one before.
		followUp: func(out []byte) string {
			listing := readClaudeListing(out)
			if listing.replies < sent {
				return ""
			}
			sent++
			return claudeRequests(listing.requests()[listing.replies])
		},
	})
	if err != nil {
		return nil, err
	}
	models := readClaudeListing(out).models
	if models == nil {
		return nil, errors.New("it lists no models; upgrade it")
	}
	if !slices.ContainsFunc(models, func(m Model) bool { return m.Price != nil }) {
		addClaudePrices(ctx, h, models)
	}
	return models, nil
}

// addClaudePrices fills in the list prices, which claude leaves out on a subscription. It asks a claude
// that has no login, a made-up key and no provider to reach. If that fails, the prices stay unknown.
func addClaudePrices(ctx context.Context, h *Harness, models []Model) {
	dir, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return
	}
	defer os.RemoveAll(dir)
	unpinned := *h
	unpinned.Account = ""
	out, _ := unpinned.ask(ctx, query{
		args: append(claudeQueryArgs(), "--bare"), stdin: claudeRequests(claudeRequest{Subtype: "initialize"}),
		env: []string{
			"CLAUDE_CONFIG_DIR=" + dir, "ANTHROPIC_API_KEY=none", "ANTHROPIC_AUTH_TOKEN=", "CLAUDE_CODE_OAUTH_TOKEN=",
			"ANTHROPIC_BASE_URL=http://127.0.0.1:0", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		},
	})
	for _, priced := range readClaudeListing(out).models {
		for i := range models {
			if models[i].ResolvedID == priced.ResolvedID {
				models[i].Price = priced.Price
			}
		}
	}
}

// claudeListing is what claude has said so far of its models.
type claudeListing struct {
	models  []Model
	replies int
}

// requests returns all that make up the listing. claude tells the window only of its present model.
func (l claudeListing) requests() []claudeRequest {
	requests := []claudeRequest{{Subtype: "initialize"}}
	for _, m := range l.models {
		requests = append(requests,
			claudeRequest{Subtype: "set_model", Model: m.ID},
			claudeRequest{Subtype: "get_context_usage", Detail: "summary"}) // The full one has the provider count tokens.
	}
	return requests
}

func (l claudeListing) isComplete() bool { return l.replies >= len(l.requests()) }

type claudeModel struct {
	Value, ResolvedModel, Description string
	SupportedEffortLevels             []string
}

func readClaudeListing(out []byte) (l claudeListing) {
	for line := range bytes.Lines(out) {
		var reply struct {
			Response struct {
				RequestID string `json:"request_id"`
				Response  struct {
					Models       []claudeModel
					Model        string
					RawMaxTokens int64
				}
			}
		}
		if !parse(line, &reply) || reply.Response.RequestID == "" {
			continue
		}
		l.replies++
		said := reply.Response.Response
		for _, m := range said.Models {
			l.models = append(l.models, m.row())
		}
		for i, m := range l.models {
			if said.RawMaxTokens > 0 && m.ResolvedID == said.Model {
				l.models[i].ContextWindow = said.RawMaxTokens
			}
		}
	}
	return l
}

func (m claudeModel) row() Model {
	var price model.Price
	if prose := claudePrice().FindStringSubmatch(m.Description); prose != nil {
		price.Input, _ = strconv.ParseFloat(prose[1], 64)
		price.Output, _ = strconv.ParseFloat(prose[2], 64)
	}
	return Model{
		ID: m.Value, ResolvedID: m.ResolvedModel, Efforts: append([]string{}, m.SupportedEffortLevels...),
		Endpoint: os.Getenv("ANTHROPIC_BASE_URL"), Price: price.Known(), Description: m.Description,
	}
}
