package claude

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

var pricePattern = wire.Lazy(`\$([\d.]+)/\$([\d.]+) per Mtok`)

// queryArgs must not have --model, as claude would add whatever that names to its catalog.
func queryArgs() []string {
	return strings.Fields(streamFlags + " --no-session-persistence --safe-mode --strict-mcp-config")
}

func controlLines(requests ...controlRequest) string {
	var lines wire.Outbox
	for _, r := range requests {
		lines.Post(control(r))
	}
	return string(lines.Take())
}

// askOne sends one control request.
func askOne(ctx context.Context, h *harness.Harness, subtype string) ([]byte, error) {
	return h.Output(ctx, controlLines(controlRequest{Subtype: subtype}), queryArgs()...)
}

// DefaultModel does not go by the catalog's row "default", which ignores the user's settings.
func (adapter) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	out, err := askOne(ctx, h, "get_settings")
	for line := range bytes.Lines(out) {
		var reply struct {
			Response struct {
				Response struct{ Applied struct{ Model string } }
			}
		}
		wire.Parse(line, &reply)
		if id := reply.Response.Response.Applied.Model; id != "" {
			return id, nil
		}
	}
	return "", err
}

func (adapter) Models(ctx context.Context, h *harness.Harness) ([]harness.Model, error) {
	sent := 1
	out, err := h.Ask(ctx, harness.Query{
		Args: queryArgs(), Stdin: controlLines(controlRequest{Subtype: "initialize"}),
		Answered: func(out []byte) bool { return readListing(out).isComplete() },

		// claude does not answer requests in order, so each waits for the reply to the one before.
		FollowUp: func(out []byte) string {
			listing := readListing(out)
			if listing.replies < sent {
				return ""
			}
			sent++
			return controlLines(listing.requests()[listing.replies])
		},
	})
	if err != nil {
		return nil, err
	}
	models := readListing(out).models
	if models == nil {
		return nil, errors.New("it lists no models; upgrade it")
	}
	if !slices.ContainsFunc(models, func(m harness.Model) bool { return m.Price != nil }) {
		addPrices(ctx, h, models)
	}
	return models, nil
}

// addPrices fills in the list prices, which claude leaves out on a subscription. It asks a claude
// that has no login, a made-up key and no provider to reach. If that fails, the prices stay unknown.
func addPrices(ctx context.Context, h *harness.Harness, models []harness.Model) {
	dir, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return
	}
	defer os.RemoveAll(dir)
	unpinned := *h
	unpinned.Account = ""
	out, _ := unpinned.Ask(ctx, harness.Query{
		Args: append(queryArgs(), "--bare"), Stdin: controlLines(controlRequest{Subtype: "initialize"}),
		Env: []string{
			"CLAUDE_CONFIG_DIR=" + dir, "ANTHROPIC_API_KEY=none", "ANTHROPIC_AUTH_TOKEN=", "CLAUDE_CODE_OAUTH_TOKEN=",
			"ANTHROPIC_BASE_URL=http://127.0.0.1:0", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		},
	})
	for _, priced := range readListing(out).models {
		for i := range models {
			if models[i].ResolvedID == priced.ResolvedID {
				models[i].Price = priced.Price
			}
		}
	}
}

// listing is what claude has said so far of its models.
type listing struct {
	models  []harness.Model
	replies int
}

// requests returns all that make up the listing. claude tells the window only of its present model.
func (l listing) requests() []controlRequest {
	requests := []controlRequest{{Subtype: "initialize"}}
	for _, m := range l.models {
		requests = append(requests,
			controlRequest{Subtype: "set_model", Model: m.ID},
			controlRequest{Subtype: "get_context_usage", Detail: "summary"}) // The full one has the provider count tokens.
	}
	return requests
}

func (l listing) isComplete() bool { return l.replies >= len(l.requests()) }

type catalogRow struct {
	Value, ResolvedModel, Description string
	SupportedEffortLevels             []string
}

func readListing(out []byte) (l listing) {
	for line := range bytes.Lines(out) {
		var reply struct {
			Response struct {
				RequestID string `json:"request_id"`
				Response  struct {
					Models       []catalogRow
					Model        string
					RawMaxTokens int64
				}
			}
		}
		if !wire.Parse(line, &reply) || reply.Response.RequestID == "" {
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

func (m catalogRow) row() harness.Model {
	var price model.Price
	if prose := pricePattern().FindStringSubmatch(m.Description); prose != nil {
		price.Input, _ = strconv.ParseFloat(prose[1], 64)
		price.Output, _ = strconv.ParseFloat(prose[2], 64)
	}
	return harness.Model{
		ID: m.Value, ResolvedID: m.ResolvedModel, Efforts: append([]string{}, m.SupportedEffortLevels...),
		Endpoint: os.Getenv("ANTHROPIC_BASE_URL"), Price: price.Known(), Description: m.Description,
	}
}
