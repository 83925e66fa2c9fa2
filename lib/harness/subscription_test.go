package harness_test

import (
	"net/http"
	"os"
	"os/exec"
	"path"
	"testing"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
	"fleetkit/tests/rig"
)

// vendorLogin is how a CLI that serves many providers uses a vendor's subscription, which it does only at that vendor's hosts.
type vendorLogin struct {
	dir        string // under HOME, where the login is kept
	store      string // a shell script that stores $TOKEN there
	big, small string
	write      string // the model's step that writes a.txt; under a login a CLI may rename its tools
	unpriced   bool   // it reports no cost under the login
}

var vendorLogins = map[string]vendorLogin{
	"pi": {
		dir: ".pi/agent",
		store: `echo '{"anthropic": {"type": "oauth", "access": "'$TOKEN'", "refresh": "dummy", "expires": 4e12}}' >auth.json
			# The scripted model keeps no history, so it must be sent all of it each time.
			echo '{"providers": {"anthropic": {"compat": {"supportsMessageThreads": false}}}}' >models.json`,
		big: "anthropic/claude-sonnet-4-5", small: "anthropic/claude-haiku-4-5",
		write: `call Write {"path": "a.txt", "content": "text"}`,
	},
	"omp": {
		dir: ".omp/agent",
		store: `omp models >/dev/null
			bun -e 'const data = JSON.stringify({access: process.env.TOKEN, refresh: "dummy", expires: 4e12})
			new (require("bun:sqlite").Database)("agent.db")
				.run("insert into auth_credentials (provider, credential_type, data) values (?, ?, ?)", ["anthropic", "oauth", data])'`,
		big: "anthropic/claude-opus-4-5", small: "anthropic/claude-sonnet-4-5",
		write: `call _write {"path": "a.txt", "content": "text"}`,
	},
	"opencode": {
		dir: ".local/share/opencode",
		store: `echo '{"openai": {"type": "oauth", "access": "'$TOKEN'", "refresh": "dummy", "expires": 4000000000000, "accountId": "subscriber"}}' >auth.json
			echo '{"autoupdate": false, "share": "disabled", "enabled_providers": ["openai"]}' >~/.config/opencode/opencode.json`,
		big: "openai/gpt-5.5", small: "openai/gpt-5.4-mini",
		write:    `call apply_patch {"patchText": "*** Begin Patch\n*** Add File: a.txt\n+text\n*** End Patch"}`,
		unpriced: true,
	},
}

// logIn gives the bench's CLI the login, and has the scripted model answer at the vendors' hosts.
func (l vendorLogin) logIn(b *harnesstest.Bench) {
	vendors := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/v1/" + path.Base(r.URL.Path)
		b.Model.ServeHTTP(w, r)
	})
	env, stop, err := rig.ServeAsVendors(vendors, b.Home)
	harnesstest.Check(b, err)
	b.Cleanup(stop)
	for name, value := range env {
		b.Setenv(name, value)
	}
	b.Setenv("PI_PROXY", env["HTTPS_PROXY"])          // omp reads no other for Anthropic.
	b.Setenv("OPENCODE_DISABLE_DEFAULT_PLUGINS", "0") // Its ChatGPT login is one of them.
	store := exec.Command("sh", "-ec", l.store)
	store.Dir = b.Home + "/" + l.dir
	harnesstest.Check(b, os.MkdirAll(store.Dir, 0o700))
	store.Env = append(os.Environ(), "TOKEN="+rig.AccessToken("subscriber", time.Now().Add(240*time.Hour)))
	if out, err := store.CombinedOutput(); err != nil {
		b.Fatalf("cannot log in: %v: %s", err, out)
	}
	b.CLI.Big, b.CLI.Small = l.big, l.small
}

func TestSubscription(t *testing.T) {
	for _, name := range []string{"claude", "codex", "pi", "omp", "opencode"} {
		t.Run(name, func(t *testing.T) { harnesstest.WithOptional(t, name, workOnASubscription) })
	}
}

func workOnASubscription(b *harnesstest.Bench) {
	write := "write " + b.Dir + "/a.txt text"
	login, atVendor := vendorLogins[b.CLI.Name]
	if atVendor {
		login.logIn(b)
		write = login.write
	} else {
		b.Subscribe()
	}
	events := b.Run(write+"\nsay Written.", harness.Request{}, nil)
	events.Answered(b.T, "Written.")
	session, _, spent := events.Summary()
	priced := b.Harness.CountsUSD && !login.unpriced
	if !b.UsedSubscription() || !b.Has("a.txt") || spent.Input != 200 || (spent.USD != nil) != priced {
		b.Errorf("with the key %s, usage %+v", b.LastRequest().Key, spent)
	}
	if edit := events.Ended(b.T, model.Edits); edit.Failed {
		b.Errorf("the edit: %+v", edit)
	}
	b.Record("subscription", events)

	b.Run("say Back.", harness.Request{Session: session, Model: b.CLI.Small}, nil).Answered(b.T, "Back.")
	if !b.UsedSubscription() || !b.LastRequest().Mentions("Written.") {
		b.Errorf("the conversation was not resumed with the login, but the key %s", b.LastRequest().Key)
	}
	b.Run("say Judged.", harness.Request{Permissions: model.ReadOnly, Isolated: true}, nil).Answered(b.T, "Judged.")
	if !b.UsedSubscription() {
		b.Errorf("an auditor used the key %s", b.LastRequest().Key)
	}
}

// TestKeyWarningTellsTheTruth compares each warning with the key that the real CLI then sends.
func TestKeyWarningTellsTheTruth(t *testing.T) {
	for _, c := range []struct{ name, cli, variable, settings string }{
		{name: "codex variable", cli: "codex", variable: "CODEX_API_KEY"},
		{name: "claude variable", cli: "claude", variable: "ANTHROPIC_API_KEY"},
		{name: "claude settings", cli: "claude", settings: "\ufeff" + `{"env": {"ANTHROPIC_API_KEY": "dummy"}}`},
		{name: "claude helper", cli: "claude", settings: `{"apiKeyHelper": "echo dummy"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := harnesstest.Named(t, c.cli)
			b.Subscribe()
			if c.variable != "" {
				t.Setenv(c.variable, "dummy")
			} else {
				harnesstest.Write(t, b.Home+"/.claude/settings.json", c.settings)
			}
			b.Run("say Hello.", harness.Request{}, nil).Answered(t, "Hello.")
			if warning := b.Harness.Warning(); b.UsedSubscription() != (warning == "") {
				t.Errorf("it sent the key %s, and the warning is %q", b.LastRequest().Key, warning)
			}
		})
	}
}
