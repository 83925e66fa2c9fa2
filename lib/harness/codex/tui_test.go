package codex

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
)

func TestAgentThatDelegatesAndAnswersBetweenTwoSearchesIsBusy(t *testing.T) {
	dir := t.TempDir()
	now := time.Now()
	day := filepath.Join(dir, "sessions", now.Format("2006/01/02"))
	entry := func(kind, payload string) string {
		return fmt.Sprintf(`{"timestamp": %q, "type": %q, "payload": %s}`+"\n", now.Format(time.RFC3339Nano), kind, payload)
	}
	begins := entry("event_msg", `{"type": "task_started"}`)
	agent := begins + entry("event_msg", `{"type": "task_complete", "last_agent_message": "Delegated."}`)
	subagent := entry("session_meta", fmt.Sprintf(`{"id": "sub", "cwd": %q, "source": {"subagent": {"thread_spawn": {}}}}`, dir)) + begins
	agentPath := filepath.Join(day, "rollout-agent.jsonl")
	err := errors.Join(
		os.MkdirAll(day, 0o700),
		os.WriteFile(agentPath, []byte(agent), 0o600),
		os.WriteFile(filepath.Join(day, "rollout-sub.jsonl"), []byte(subagent), 0o600))
	if err != nil {
		t.Fatal(err)
	}

	c := &observer{
		config: dir, dir: dir, started: now.Add(-time.Second), rollout: wire.Follower{Path: agentPath},
		open: wire.Calls{}, examined: map[string]bool{}, ready: true,
		searched: now.Add(time.Hour), // No search is due.
	}
	var v harness.View
	c.Observe(&v)
	if v.Outcome == nil || v.State != harness.StateBusy {
		t.Errorf("its outcome is %v and its state %v; want an answer, and busy", v.Outcome, v.State)
	}
}
