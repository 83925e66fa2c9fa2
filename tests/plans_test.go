package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["plan"] = plan }

// allowance is one dummy subscription's window of five hours.
type allowance struct {
	used, step int // percent, so far and for each request
	resets     time.Time
	past       string // what becomes of a request when it is full: see plan
}

// meter stands in for the vendors' metering, in front of the scripted model.
type meter struct {
	model http.Handler
	log   *os.File

	mu       sync.Mutex
	accounts map[string]*allowance
}

var meters sync.Map

// plan ACCOUNT USED STEP RESET [PAST] gives a dummy subscription a window that is USED percent full,
// fills by STEP with each request, and is renewed after the duration RESET. Past it, requests are
// refused. PAST may make that "overage" (they are paid for), "capped" (refused as over a spending cap)
// or "opus" (the window is that model's alone). Each request is added to metered.jsonl.
func plan(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 4 || len(args) > 5 {
		ts.Fatalf("usage: plan ACCOUNT USED STEP RESET [PAST]")
	}
	a := &allowance{past: strings.Join(args[4:], "")}
	_, err := fmt.Sscan(args[1]+" "+args[2], &a.used, &a.step)
	ts.Check(err)
	wait, err := time.ParseDuration(args[3])
	ts.Check(err)
	a.resets = time.Now().Add(wait).Truncate(time.Second)
	ts.Setenv("RESET_"+args[0], strconv.FormatInt(a.resets.Unix(), 10))
	m := meterOf(ts)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.accounts[args[0]] = a
}

// meterOf returns the script's meter. At its first use it takes the model's place for claude, and
// for any later subscribe.
func meterOf(ts *testscript.TestScript) *meter {
	if m, ok := meters.Load(ts); ok {
		return m.(*meter)
	}
	log, err := os.OpenFile(filepath.Join(ts.Getenv("WORK"), "metered.jsonl"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	ts.Check(err)
	m := &meter{model: server(ts), log: log, accounts: map[string]*allowance{}}
	meters.Store(ts, m)
	direct := httptest.NewServer(m)
	ts.Defer(func() {
		direct.Close()
		log.Close()
		meters.Delete(ts)
	})
	ts.Setenv("MODEL_URL", direct.URL)
	ts.Setenv("ANTHROPIC_BASE_URL", direct.URL)
	ts.Setenv("NO_PROXY", "127.0.0.1")

	// claude asks for its usage only at its vendor's own host, and only if it may make such requests.
	serveAsVendors(ts, m)
	ts.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "")
	return m
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.admit(w, r) {
		r.URL.Path = "/v1/" + path.Base(r.URL.Path)
		m.model.ServeHTTP(w, r)
	}
}

// admit answers whatever is not for the model, and what is refused.
func (m *meter) admit(w http.ResponseWriter, r *http.Request) (forModel bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := strings.TrimPrefix(path.Ext(r.Header.Get("Authorization")), ".")
	a := m.accounts[name]
	if a == nil {
		http.NotFound(w, r)
		return false
	}
	if !time.Now().Before(a.resets) {
		a.used, a.resets = 0, a.resets.Add(5*time.Hour)
	}
	w.Header().Set("Content-Type", "application/json")
	switch endpoint := path.Base(r.URL.Path); {
	case endpoint == "check": // codex's own interface does not start without this.
		fmt.Fprintf(w, `{"accounts": [{"id": %q, "workspace_backend_origin": "https://chatgpt.com", "account_routing_override": "NO_CONSTRAINT"}]}`, name)
	case endpoint == "usage":
		m.record(name, "read", a)
		a.report(w, strings.Contains(r.URL.Path, "oauth"))
	case r.Method == http.MethodPost && (endpoint == "messages" || endpoint == "responses"):
		outcome := a.spend(w, r)
		m.record(name, outcome, a)
		return outcome != "refused"
	default:
		http.NotFound(w, r)
	}
	return false
}

func (m *meter) record(account, outcome string, a *allowance) {
	fmt.Fprintf(m.log, `{"time": %d, "account": %q, "outcome": %q, "used": %d}`+"\n", time.Now().Unix(), account, outcome, a.used)
}

// report answers a request for the account's usage, in one vendor's words or the other's.
func (a *allowance) report(w http.ResponseWriter, anthropic bool) {
	if anthropic {
		fmt.Fprintf(w, `{%q: {"utilization": %d, "resets_at": %q}, "extra_usage": {"is_enabled": %t, "utilization": 0}}`,
			a.claim(), a.used, a.resets.UTC().Format(time.RFC3339), a.past == "overage")
		return
	}
	fmt.Fprintf(w, `{"plan_type": "plus", "credits": {"has_credits": %t, "unlimited": false}, "rate_limit": {"allowed": %t, "limit_reached": %t,
		"primary_window": {"used_percent": %d, "limit_window_seconds": 18000, "reset_after_seconds": %.0f, "reset_at": %d}}}`,
		a.past == "overage", a.used < 100, a.used >= 100, a.used, time.Until(a.resets).Seconds(), a.resets.Unix())
}

func (a *allowance) claim() string {
	if a.past == "opus" {
		return "seven_day_opus"
	}
	return "five_hour"
}

// spend charges a request to the window, and gives the reply both vendors' headers.
func (a *allowance) spend(w http.ResponseWriter, r *http.Request) (outcome string) {
	body, _ := io.ReadAll(r.Body) // The model reports a body that is cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	var asked struct{ Model string }
	_ = json.Unmarshal(body, &asked) // Likewise.
	if a.past == "opus" && !strings.Contains(asked.Model, "opus") {
		return "served"
	}
	switch {
	case a.used < 100:
		outcome = "served"
		a.used = min(100, a.used+a.step)
	case a.past == "overage":
		outcome = "paid"
	default:
		outcome = "refused"
	}
	a.setHeaders(w.Header(), outcome)
	if outcome == "refused" {
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprintf(w, `{"type": "error", "error": {"type": "usage_limit_reached", "message": "No.", "plan_type": "plus", "resets_at": %d}}`, a.resets.Unix())
	}
	return outcome
}

func (a *allowance) setHeaders(h http.Header, outcome string) {
	anthropic := func(name string, value any) { h.Set("anthropic-ratelimit-unified-"+name, fmt.Sprint(value)) }
	codex := func(name string, value any) { h.Set("x-codex-"+name, fmt.Sprint(value)) }
	anthropic("status", "allowed")
	if outcome != "served" {
		anthropic("status", "rejected")
	}
	anthropic("representative-claim", a.claim())
	anthropic("reset", a.resets.Unix())
	if a.past != "opus" {
		anthropic("5h-utilization", float64(a.used)/100)
		anthropic("5h-reset", a.resets.Unix())
	}
	codex("primary-used-percent", a.used)
	codex("primary-window-minutes", 300)
	codex("primary-reset-at", a.resets.Unix())
	switch {
	case a.past == "overage":
		anthropic("overage-status", "allowed")
		codex("credits-has-credits", true)
		codex("credits-unlimited", false)
	case a.past == "capped" && outcome == "refused":
		anthropic("overage-status", "rejected")
		anthropic("overage-disabled-reason", "org_spend_cap_reached")
		codex("rate-limit-reached-type", "workspace_member_credits_depleted")
	}
}

// TestSubscriptions runs the scripts in testdata/quota/each on the real claude and codex.
func TestSubscriptions(t *testing.T) {
	t.Parallel()
	for _, cli := range []string{"claude", "codex"} {
		run := func(name, script string, vars ...string) {
			t.Run(cli+"/"+name, func(t *testing.T) {
				t.Parallel()
				runScript(t, "testdata/quota/each/"+script+".txtar", append(vars, "CLI="+cli)...)
			})
		}
		run("night", "night")
		run("limits", "limits")
		run("accounts", "accounts")
		run("tmux", "accounts", "MODE=--tmux")
	}
}
