package harness_test

import (
	"slices"
	"strings"
	"testing"

	"fleetkit/lib/harness/harnesstest"
)

func TestPinnedAccount(t *testing.T) {
	dir := t.TempDir()
	h := harnesstest.Load(t, `{"accounts": {"claude": {"dir": "`+dir+`"}}}`, "claude")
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
		if _, err := harnesstest.LoadSet(t, `{"accounts": {`+accounts+`}}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", accounts, err)
		}
	}
}

func TestPinOfTheDefaultDirectoryLeavesItsVariableUnset(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	harnesstest.Write(t, home+"/.claude/settings.json", "{}")
	h := harnesstest.Load(t, `{"accounts": {"claude": {"dir": "~/.claude/"}}}`, "claude")
	if got := h.Environ([]string{"A=1", "ANTHROPIC_API_KEY=k", "CLAUDE_CONFIG_DIR=/other"}); !slices.Equal(got, []string{"A=1"}) {
		t.Errorf("environment %q", got)
	}
}

func TestKeyOverSubscriptionWarns(t *testing.T) {
	home := t.TempDir()
	harnesstest.OnlyEnv(t, []string{"HOME=" + home, "ANTHROPIC_API_KEY=dummy"})
	h := harnesstest.Load(t, "{}", "claude")
	if w := h.Warning(); w != "" {
		t.Errorf("with no login: %s", w)
	}
	harnesstest.Write(t, home+"/.claude/.credentials.json", "What it holds is never read.")
	if w := h.Warning(); !strings.Contains(w, "ANTHROPIC_API_KEY") {
		t.Errorf("with a login: %q", w)
	}
	if w := harnesstest.Load(t, `{"accounts": {"claude": {"dir": "~/.claude"}}}`, "claude").Warning(); w != "" {
		t.Errorf("with a pin: %s", w)
	}
}
