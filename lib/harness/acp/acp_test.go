package acp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

// exchange plays the agent's part to the driver, with no process.
type exchange struct {
	harness.LiveDecoder
	events harnesstest.Transcript
}

// prompted returns a turn whose prompt has been sent. keys are those of its entry in fleet.json, beside "acp".
func prompted(t *testing.T, keys string, req harness.Request) *exchange {
	h := harnesstest.Load(t, `{"harnesses": {"mine": {"acp": ["mine"]`+keys+`}}}`, "mine")
	l, err := h.Adapter.Begin(req)
	harnesstest.Check(t, err)
	x := &exchange{LiveDecoder: l.Decoder.(harness.LiveDecoder)}
	x.hear(`{"id": "initialize", "result": {"protocolVersion": 1, "agentCapabilities": {"sessionCapabilities": {"resume": {}}}}}`)
	if req.Session == "" {
		x.hear(`{"id": "session/new", "result": {"sessionId": "s"}}`)
	} else {
		x.hear(`{"id": "session/resume", "result": {}}`)
	}
	return x
}

// hear gives the driver a line, and returns what it has written since the last.
func (x *exchange) hear(line string) string {
	x.Take()
	x.events = append(x.events, x.Decode([]byte(line))...)
	return string(x.Take())
}

func (x *exchange) update(fields string) {
	x.hear(`{"method": "session/update", "params": {"sessionId": "s", "update": {` + fields + `}}}`)
}

func (x *exchange) say(text string) {
	x.update(fmt.Sprintf(`"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": %q}`, text))
}

func (x *exchange) end(usage string) string {
	return x.hear(`{"id": "session/prompt", "result": {"stopReason": "end_turn", "usage": ` + usage + `}}`)
}

// ask requests permission, and returns the id of the option that was chosen.
func (x *exchange) ask(kind, path string) string {
	written := x.hear(fmt.Sprintf(`{"id": 0, "method": "session/request_permission", "params": {
		"toolCall": {"toolCallId": "1", "kind": %q, "locations": [{"path": %q}]},
		"options": [{"optionId": "always", "kind": "allow_always"}, {"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]}}`, kind, path))
	var reply struct {
		Result struct{ Outcome struct{ OptionID string } }
	}
	_ = json.Unmarshal([]byte(written), &reply) // No reply chooses nothing.
	return reply.Result.Outcome.OptionID
}

func TestPermissionsFollowTheLevel(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "work")
	harnesstest.Check(t, os.Mkdir(dir, 0o700))
	harnesstest.Check(t, os.Symlink(top, dir+"/out"))
	harnesstest.Check(t, os.Symlink(dir, top+"/alias"))
	for _, c := range []struct {
		level            model.Permissions
		kind, path, want string
	}{
		{model.ReadOnly, "read", "/elsewhere", "yes"},
		{model.ReadOnly, "search", "", "yes"},
		{model.ReadOnly, "edit", dir + "/a", "no"},
		{model.ReadOnly, "execute", "", "no"},
		{model.ReadOnly, "switch_mode", "", "no"},
		{model.ReadOnly, "", "", "no"},
		{"", "execute", "/elsewhere", "yes"},
		{"", "other", "", "yes"},
		{"", "edit", dir + "/new/a", "yes"},
		{"", "edit", "a", "yes"},
		{"", "edit", top + "/alias/a", "yes"},
		{"", "edit", "../a", "no"},
		{"", "edit", dir + "-2/a", "no"},
		{"", "delete", dir + "/out/a", "no"},
		{model.Bypass, "edit", "/elsewhere", "yes"},
	} {
		if got := prompted(t, "", harness.Request{Dir: dir, Permissions: c.level}).ask(c.kind, c.path); got != c.want {
			t.Errorf("at level %q, %s of %q gets %q", c.level, c.kind, c.path, got)
		}
	}
}

func TestAnEditIsNotAllowedAsARead(t *testing.T) {
	x := prompted(t, "", harness.Request{Permissions: model.ReadOnly})
	x.update(`"sessionUpdate": "tool_call", "toolCallId": "1", "kind": "edit"`)
	if got := x.ask("read", "/elsewhere"); got != "no" {
		t.Errorf("it gets %q", got)
	}
}

func TestAnAgentThatStopsAtEachDenialFails(t *testing.T) {
	x := prompted(t, "", harness.Request{Permissions: model.ReadOnly})
	nudges := 0
	for x.ask("execute", "") == "no" && strings.Contains(x.end("null"), "Go on without it") && nudges < 100 {
		nudges++
	}
	if last := x.events.Last(); nudges != 5 || last.Kind != model.Failed || last.Failure.Code != model.Denied {
		t.Errorf("after %d nudges:\n%s", nudges, x.events)
	}
}

func TestTokensAreCountedOnce(t *testing.T) {
	const (
		within = `{"inputTokens": 1000, "outputTokens": 27, "thoughtTokens": 7, "cachedReadTokens": 300, "totalTokens": 1027}`
		beside = `{"inputTokens": 700, "outputTokens": 20, "thoughtTokens": 7, "cachedReadTokens": 300, "totalTokens": 1027}`
		apart  = `{"inputTokens": 1000, "outputTokens": 20, "thoughtTokens": 7, "cachedReadTokens": 300, "totalTokens": 1020}`
		double = `{"inputTokens": 2000, "outputTokens": 54, "cachedReadTokens": 600, "totalTokens": 2054}`
	)
	for _, c := range []struct{ meaning, first, second string }{
		{`{"tokens": "turn"}`, within, within},
		{`{"tokens": "turn"}`, beside, beside},
		{`{"tokens": "turn", "calls": true, "thoughts_apart": true}`, apart, apart},
		{`{"tokens": "total"}`, within, double},
	} {
		x := prompted(t, `, "usage": `+c.meaning, harness.Request{Permissions: model.ReadOnly})
		x.update(`"sessionUpdate": "usage_update", "used": 1020`)
		x.ask("execute", "") // The denial brings a second prompt.
		x.end(c.first)
		x.update(`"sessionUpdate": "usage_update", "used": 1020`)
		x.say("Done.")
		x.end(c.second)
		if _, _, got := x.events.Summary(); got != (model.Usage{Input: 1400, Output: 54, CacheRead: 600, Context: 1020}) {
			t.Errorf("%s with %s gives %+v", c.meaning, c.first, got)
		}
	}
}

func TestAResumedSessionAddsOnlyItsNewCost(t *testing.T) {
	for reported, want := range map[string]float64{"5": 3, "0.5": 0.5} {
		x := prompted(t, "", harness.Request{Session: "s", SessionUSD: 2})
		x.update(`"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": ` + reported + `}`)
		x.end("null")
		if _, _, got := x.events.Summary(); got.Dollars() != want {
			t.Errorf("after $2, a session at $%s adds $%g", reported, got.Dollars())
		}
	}
}

func TestHalfAReplyIsNoAnswer(t *testing.T) {
	const retry = `"sessionUpdate": "agent_thought_chunk", "content": {"text": "retry"}`
	const keys = `, "usage": {"calls": true}, "events": "select(.params.update.content.text == \"retry\") | {type: \"retry\", failure: {message: \"cut\"}}"`
	for _, whole := range []bool{false, true} {
		x := prompted(t, keys, harness.Request{})
		x.say("Half")
		x.update(retry)
		x.say("Again")
		if whole {
			x.update(`"sessionUpdate": "usage_update", "used": 10`)
		}
		x.end("null")
		if last := x.events.Last(); whole != (last.Kind == model.TurnEnd && last.Text == "Again") {
			t.Errorf("a reply that is whole (%v) gives:\n%s", whole, x.events)
		}
	}
}
