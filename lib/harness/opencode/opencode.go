// Package opencode drives opencode, which takes its prompt on stdin and nothing after that.
package opencode

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/jsonc"

	"fleetkit/lib/confine"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

type adapter struct{}

var (
	_ harness.Stateful = adapter{}
)

// New returns the harness.
func New() *harness.Harness {
	return &harness.Harness{
		Name: "opencode", Command: "opencode", Verified: "1.19.5", Adapter: adapter{},
		Traits: harness.Traits{Resumes: true, CountsTokens: true, CountsUSD: true, NeedsPrice: true, HasTodo: true},
	}
}

//go:embed plugin.js
var pluginSource string

const (
	configVariable = "OPENCODE_CONFIG_CONTENT"
	pluginFile     = "fleetkit-plugin.js"

	// readOnlyName is an agent of ours, since the shell of the plan agent can still write. The
	// last rule that matches wins, and only an agent's rules are sure to come after the user's.
	readOnlyName  = "fleetkit-read-only"
	readOnlyAgent = `{"mode": "primary", "permission": {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "external_directory": "allow"}}`
)

func (adapter) Begin(req harness.Request) (harness.Launch, error) {
	plugin := filepath.Join(req.Scratch, pluginFile)
	config, err := withOurSettings(os.Getenv(configVariable), plugin)
	if err != nil {
		return harness.Launch{}, err
	}
	l := harness.Launch{Decoder: newTurn(req), Files: map[string]string{plugin: pluginSource}}

	// A title saves a request for one. Its log is the only place where retries show.
	l.Args = slices.Concat(strings.Fields("run --format json --title fleetkit --print-logs --log-level ERROR"),
		harness.Option("--model", req.Model), harness.Option("--variant", req.Effort), harness.Option("--session", req.Session),
		harness.When(req.Permissions == model.ReadOnly, "--agent "+readOnlyName),
		harness.When(req.Permissions == model.Bypass, "--auto"), harness.When(req.Isolated, "--pure"))
	l.Env = append(harness.When(req.Isolated, "OPENCODE_DISABLE_PROJECT_CONFIG=1"), configVariable+"="+config)

	// Before it loads any plugin, opencode installs a package. With no network, npm would retry for over a minute.
	l.Env = append(l.Env, harness.UnlessSet("npm_config_fetch_retries", "0")...)
	l.Dir, l.Stdin = harness.StartElsewhere(req)
	return l, nil
}

// withOurSettings adds our settings to those that the user has in the environment.
func withOurSettings(users, plugin string) (string, error) {
	var config wire.Object
	text := jsonc.ToJSON([]byte(cmp.Or(strings.TrimSpace(users), "{}"))) // opencode allows comments and trailing commas.
	if json.Unmarshal(text, &config) != nil || config == nil {
		return "", fmt.Errorf("cannot add to %s, which is not a JSON object; move it to a file, and name that in OPENCODE_CONFIG", configVariable)
	}
	config["agent"] = withMember(config["agent"], readOnlyName, readOnlyAgent)

	// Otherwise the turn ends at the first call that would need a person's permission.
	config["experimental"] = withMember(config["experimental"], "continue_loop_on_deny", "true")

	// A run that an agent has started finds the plugin of that agent's run here.
	var plugins []json.RawMessage
	_ = json.Unmarshal(config["plugin"], &plugins) // There may be none.
	plugins = slices.DeleteFunc(plugins, func(p json.RawMessage) bool { return bytes.Contains(p, []byte(pluginFile)) })
	address := url.URL{Scheme: "file", Path: plugin}
	config["plugin"] = wire.Encode(append(plugins, wire.Encode(address.String())))
	return string(wire.Encode(config)), nil
}

// withMember returns a JSON object, which may be missing, with one member set.
func withMember(object json.RawMessage, key, value string) json.RawMessage {
	var old wire.Object
	wire.Parse(object, &old)
	members := wire.Object{}
	maps.Copy(members, old)
	members[key] = json.RawMessage(value)
	return wire.Encode(members)
}

func (adapter) State(*harness.Harness) (grants []confine.Grant) {
	for _, dir := range harness.XDGStateDirs() {
		grants = append(grants, confine.Grant{Access: confine.Dir, Path: filepath.Join(dir, "opencode")})
	}
	return grants
}
