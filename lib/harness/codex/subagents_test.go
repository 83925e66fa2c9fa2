package codex_test

import (
	"strings"
	"testing"
	"time"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/codex"
	"fleetkit/lib/harness/harnesstest"
	"fleetkit/lib/model"
)

// TestCodexHearsASubagentThatEndsDuringItsAnswer holds back the agent's answer until the subagent's last reply is counted.
func TestCodexHearsASubagentThatEndsDuringItsAnswer(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	asked, finished := b.Home+"/asked", b.Home+"/finished"
	events := b.Run(`
		on * Your subagents have finished
		call wait_agent {}
		say Here is what it found.
		on * Begin.
		delegate Look.
		after `+finished+`
		say It will report later.
		on *
		after `+asked+`
		usage 5000 7
		say Looked.`, harness.Request{}, func(_ harness.Conversation, e model.Event) {
		switch {
		case e.Kind != model.Used:
		case e.Usage.Input == 5000:
			harnesstest.Write(t, finished, "")
		default:
			awaitRequests(b, 3)
			harnesstest.Write(t, asked, "")
		}
	})
	events.Answered(t, "Here is what it found.")
	if !b.LastRequest().Mentions("Looked.") {
		t.Error("the agent never heard from its subagent")
	}
}

// awaitRequests returns once the model has been asked n times.
func awaitRequests(b *harnesstest.Bench, n int) {
	for began := time.Now(); len(b.Model.Requests()) < n; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			b.Fatalf("the model was not asked %d times", n)
		}
	}
}

func TestCodexThatWaitsMakesNoCallAndIsNotPromptedAgain(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	events := b.Run(`
		on * Your subagents have finished
		say Prompted again.
		on * Begin.
		delegate Look.
		call wait_agent {"timeout_ms": 120000}
		say Waited.
		on *
		run sleep 2
		say Looked.`, harness.Request{}, nil)
	events.Answered(t, "Waited.")
	if strings.Contains(events.String(), `"name":"wait"`) {
		t.Error("a watchdog would take the wait for a call")
	}
}

func TestCodexIsNotPromptedForEver(t *testing.T) {
	const start = `{"id": "thread/start", "result": {"thread": {"id": "agent"}}}` + "\n"
	const round = `{"method": "turn/started", "params": {"threadId": "helper", "turn": {"id": "t"}}}
{"method": "turn/completed", "params": {"threadId": "agent", "turn": {"status": "completed"}}}
{"method": "turn/completed", "params": {"threadId": "helper", "turn": {"status": "failed"}}}
`
	events := harnesstest.Replay(t, codex.New(), harnesstest.Asked{}, []byte(start+strings.Repeat(round, 100)))
	if rounds := strings.Count(events.String(), "waiting for the agent"); rounds != 21 || events.Last().Failure.Code != model.StoppedEarly {
		t.Errorf("after %d rounds: %+v", rounds, events.Last().Failure)
	}
}

func TestCodexCountsAForkedSubagentOnce(t *testing.T) {
	b := harnesstest.Named(t, "codex")
	events := b.Run(`
		on * Your subagents have finished
		say Done.
		on * Begin.
		usage 7000 1
		run echo one
		call spawn_agent {"task_name": "helper", "message": "Look.", "fork_turns": "all"}
		say Done.`, harness.Request{}, nil)
	others := int64(len(b.Model.Requests()) - 1)
	if _, _, spent := events.Summary(); others < 3 || spent.Input != 7000+100*others {
		t.Errorf("usage: %+v, with %d other requests", spent, others)
	}
}
