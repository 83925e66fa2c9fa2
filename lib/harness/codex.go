package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// codex runs as its app server. Unlike codex exec, that reports usage after each call, gives
// errors a type and takes messages during a turn.
type codex struct{}

func newCodex() *Harness {
	return &Harness{
		Name: "codex", Command: "codex", Verified: "0.177.3", adapter: codex{},
		Traits: Traits{Resumes: true, CountsTokens: true, HasTodo: true},
		login: login{
			variable: "CODEX_HOME", home: ".codex",
			tokens: []string{"CODEX_API_KEY"}, // The app server ignores it, but a codex exec that the agent starts would not.
		},
	}
}

func (codex) begin(req Request) (launch, error) {
	sandbox := codexSandboxMode(req)

	// Settings go on the command line, not into thread/start, so that a dry run shows them.
	args := slices.Concat(
		strings.Fields("app-server -c approval_policy=never -c tools.update_plan.enabled=true"),
		// Nobody would see a question in mid-turn. Without that tool, the model ends its turn with it.
		strings.Fields("-c tools.experimental_request_user_input.enabled=false"),
		when(sandbox != "", "-c sandbox_mode="+sandbox),
		setting("model", req.Model), setting("model_reasoning_effort", req.Effort),
		when(req.Isolated, "-c project_doc_max_bytes=0 -c skills.include_instructions=false -c features.hooks=false"))
	if req.Isolated { // or a tree under a trusted directory would bring its .codex/config.toml
		args = append(args, "-c", "projects={"+quote(req.Dir)+`={trust_level="untrusted"}}`)
	}
	return launch{args: args, decoder: newCodexTurn(req, sandbox)}, nil
}

func setting(key, value string) []string {
	if value == "" {
		return nil
	}
	return []string{"-c", key + "=" + quote(value)}
}

// quote writes a TOML string, of which JSON's are a subset.
func quote(text string) string { return string(encode(text)) }

func (codex) models(ctx context.Context, h *Harness) ([]Model, error) {
	out, err := h.output(ctx, "", "debug", "models")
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
	parse(out, &listing)
	if listing.Models == nil {
		return nil, errors.New("codex debug models lists no models; upgrade it")
	}
	models := make([]Model, len(listing.Models))
	for i, m := range listing.Models {
		models[i] = Model{ID: m.Slug, ContextWindow: m.Window, Efforts: []string{}}
		if m.Visibility != "hide" { // A hidden model is not one for a person to pick.
			models[i].Description = m.Description
		}
		for _, level := range m.Levels {
			models[i].Efforts = append(models[i].Efforts, level.Effort)
		}
	}
	return models, nil
}

// codexDefaults is what the app server has said so far of its default model.
type codexDefaults struct {
	configured, builtIn string
	replies             int
}

func readCodexDefaults(out []byte) (d codexDefaults) {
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
		if !parse(line, &reply) || reply.ID == "" {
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

// codexHello opens an exchange with the app server.
const codexHello = `{"id": "initialize", "method": "initialize", "params": {"clientInfo": {"name": "fleetkit", "version": "1"}}}` + "\n"

// defaultModel starts no thread, since that would start the user's MCP servers.
func (codex) defaultModel(ctx context.Context, h *Harness) (string, error) {
	const requests = codexHello + `{"id": "config/read", "method": "config/read", "params": {}}
{"id": "model/list", "method": "model/list", "params": {}}
`
	answered := func(out []byte) bool { return readCodexDefaults(out).replies >= strings.Count(requests, "\n") }
	out, err := h.ask(ctx, query{args: []string{"app-server"}, stdin: requests, answered: answered})
	defaults := readCodexDefaults(out)
	return cmp.Or(defaults.configured, defaults.builtIn), err
}
