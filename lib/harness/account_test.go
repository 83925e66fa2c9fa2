package harness_test

import (
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/harness"
)

func TestPinnedAccount(t *testing.T) {
	dir := t.TempDir()
	h := load(t, `{"accounts": {"claude": {"dir": "`+dir+`"}}}`, "claude")
	got := h.Environ([]string{"A=1", "ANTHROPIC_API_KEY=k", "CLAUDE_CODE_OAUTH_TOKEN=t", "CLAUDE_CONFIG_DIR=/other", "CLAUDECODE=1"})
	if want := []string{"A=1", "CLAUDE_CONFIG_DIR=" + dir}; !slices.Equal(got, want) {
		t.Errorf("environment %q, want %q", got, want)
	}
	for accounts, want := range map[string]string{
		`"claude": {"dir": "` + dir + `/absent"}`: "no such file",
		`"claude": {"dir": "relative"}`:           "absolute",
		`"opencode": {"dir": "` + dir + `"}`:      "no config directory",
		`"cluade": {"dir": "` + dir + `"}`:        "nearest: claude",
	} {
		if _, err := loadSet(t, `{"accounts": {`+accounts+`}}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", accounts, err)
		}
	}
}

func TestPinOfTheDefaultDirectoryLeavesItsVariableUnset(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	write(t, home+"/.claude/settings.json", "{}")
	h := load(t, `{"accounts": {"claude": {"dir": "~/.claude/"}}}`, "claude")
	if got := h.Environ([]string{"A=1", "ANTHROPIC_API_KEY=k", "CLAUDE_CONFIG_DIR=/other"}); !slices.Equal(got, []string{"A=1"}) {
		t.Errorf("environment %q", got)
	}
}

func TestRealPiUsesItsPinnedAccount(t *testing.T) {
	b := named(t, "pi")
	write(t, b.home+"/work/models.json", `{"providers": {"mock": {"baseUrl": "`+b.model.URL+`/v1", "api": "openai-completions", "apiKey": "work-key", "models": [{"id": "big"}]}}}`)
	b.harness = load(t, `{"accounts": {"pi": {"dir": "~/work"}}}`, "pi")
	b.run("say Hello.", harness.Request{}, nil).answered(t, "Hello.")
	if models, err := b.harness.Models(t.Context()); b.lastRequest().Key != "work-key" || len(models) != 1 {
		t.Errorf("key %q, catalog %v, %v", b.lastRequest().Key, models, err)
	}
}

func TestKeyOverSubscriptionWarns(t *testing.T) {
	home := t.TempDir()
	onlyEnv(t, []string{"HOME=" + home, "ANTHROPIC_API_KEY=dummy"})
	h := load(t, "{}", "claude")
	if w := h.Warning(); w != "" {
		t.Errorf("with no login: %s", w)
	}
	write(t, home+"/.claude/.credentials.json", "What it holds is never read.")
	if w := h.Warning(); !strings.Contains(w, "ANTHROPIC_API_KEY") {
		t.Errorf("with a login: %q", w)
	}
	if w := load(t, `{"accounts": {"claude": {"dir": "~/.claude"}}}`, "claude").Warning(); w != "" {
		t.Errorf("with a pin: %s", w)
	}
}

func TestDefinedCatalog(t *testing.T) {
	for _, catalog := range []string{
		`{"argv": ["printf", "a  first\\r\\n\\nb\\n"]}`,
		`{"argv": ["echo", "[\"a\", {\"id\": \"b\"}]"], "jq": ".[]"}`,
	} {
		models, err := load(t, `{"harnesses": {"mine": {"headless": ["true"], "catalog": `+catalog+`}}}`, "mine").Models(t.Context())
		if err != nil || len(models) != 2 || models[0].ID != "a" || models[1].ID != "b" {
			t.Errorf("%s gives %v, %v", catalog, models, err)
		}
	}
}
