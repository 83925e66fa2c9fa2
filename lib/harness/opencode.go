package harness

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"fleetkit/lib/model"
)

// opencode takes its prompt on stdin and nothing after that.
type opencode struct{}

func newOpencode() *Harness {
	return &Harness{
		Name: "opencode", Command: "opencode", Verified: "1.19.5", adapter: opencode{},
		Traits: Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, HasTodo: true},
	}
}

//go:embed opencode_plugin.js
var opencodePlugin string

const (
	opencodeConfigVariable = "OPENCODE_CONFIG_CONTENT"
	opencodePluginFile     = "fleetkit-plugin.js"

	// opencodeReadOnly is an agent of ours, since the shell of the plan agent can still write. The
	// last rule that matches wins, and only an agent's rules are sure to come after the user's.
	opencodeReadOnly      = "fleetkit-read-only"
	opencodeReadOnlyAgent = `{"mode": "primary", "permission": {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "external_directory": "allow"}}`
)

func (opencode) begin(req Request) (launch, error) {
	plugin := filepath.Join(req.Scratch, opencodePluginFile)
	config, err := opencodeConfig(os.Getenv(opencodeConfigVariable), plugin)
	if err != nil {
		return launch{}, err
	}
	l := launch{decoder: newOpencodeTurn(req), files: map[string]string{plugin: opencodePlugin}}

	// A title saves a request for one. Its log is the only place where retries show.
	l.args = slices.Concat(strings.Fields("run --format json --title fleetkit --print-logs --log-level ERROR"),
		option("--model", req.Model), option("--variant", req.Effort), option("--session", req.Session),
		when(req.Permissions == model.ReadOnly, "--agent "+opencodeReadOnly),
		when(req.Permissions == model.Bypass, "--auto"), when(req.Isolated, "--pure"))
	l.env = append(when(req.Isolated, "OPENCODE_DISABLE_PROJECT_CONFIG=1"), opencodeConfigVariable+"="+config)

	// Before it loads any plugin, opencode installs a package. With no network, npm would retry for over a minute.
	l.env = append(l.env, unlessSet("npm_config_fetch_retries", "0")...)
	l.dir, l.stdin = startElsewhere(req)
	return l, nil
}

// opencodeConfig adds our settings to those that the user has in the environment.
func opencodeConfig(users, plugin string) (string, error) {
	var config jsonObject
	text := jsonc.ToJSON([]byte(cmp.Or(strings.TrimSpace(users), "{}"))) // opencode allows comments and trailing commas.
	if json.Unmarshal(text, &config) != nil || config == nil {
		return "", fmt.Errorf("cannot add to %s, which is not a JSON object; move it to a file, and name that in OPENCODE_CONFIG", opencodeConfigVariable)
	}
	config["agent"] = withMember(config["agent"], opencodeReadOnly, opencodeReadOnlyAgent)

	// Otherwise the turn ends at the first call that would need a person's permission.
	config["experimental"] = withMember(config["experimental"], "continue_loop_on_deny", "true")

	// A run that an agent has started finds the plugin of that agent's run here.
	var plugins []json.RawMessage
	_ = json.Unmarshal(config["plugin"], &plugins) // There may be none.
	plugins = slices.DeleteFunc(plugins, func(p json.RawMessage) bool { return bytes.Contains(p, []byte(opencodePluginFile)) })
	address := url.URL{Scheme: "file", Path: plugin}
	config["plugin"] = encode(append(plugins, encode(address.String())))
	return string(encode(config)), nil
}

// withMember returns a JSON object, which may be missing, with one member set.
func withMember(object json.RawMessage, key, value string) json.RawMessage {
	var old jsonObject
	parse(object, &old)
	members := jsonObject{}
	maps.Copy(members, old)
	members[key] = json.RawMessage(value)
	return encode(members)
}

// models reads a listing in which each id is followed by an indented JSON object.
func (opencode) models(ctx context.Context, h *Harness) ([]Model, error) {
	out, err := h.output(ctx, "", "models", "--verbose")
	if err != nil {
		return nil, err
	}
	var models []Model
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
		models = append(models, Model{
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

// defaultModel takes two steps, because no command prints the model that "run" would take, and
// ACP picks another one. Trying a tool by hand stores a message under that model and asks none.
// The message goes to a database of our own, so that the user's sessions do not gain one.
func (opencode) defaultModel(ctx context.Context, h *Harness) (string, error) {
	dir, err := os.MkdirTemp("", "fleet-catalog")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	env := []string{"OPENCODE_DB=" + filepath.Join(dir, "opencode.db")}
	tryTool := []string{"debug", "agent", "build", "--tool", "read", "--params", `{"filePath": "."}`}
	if _, err := h.ask(ctx, query{args: tryTool, env: env}); err != nil {
		return "", err
	}
	const sql = "select (data ->> 'providerID') || '/' || (data ->> 'modelID') as id from message"
	out, err := h.ask(ctx, query{args: []string{"db", sql, "--format", "json"}, env: env})
	if err != nil {
		return "", err
	}
	var rows []struct{ ID string }
	if err := json.Unmarshal(out, &rows); err != nil || len(rows) == 0 {
		return "", err
	}
	return rows[0].ID, nil
}
