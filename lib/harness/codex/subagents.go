package codex

import (
	"cmp"
	"fmt"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// subagent is the thread of a subagent. It goes on after the agent has ended its turn.
type subagent struct {
	turn  string // empty unless it is at work
	total int64  // its tokens so far
}

// subagentsDone wakes an agent that did not wait for its subagents, which codex would leave asleep.
// codex holds their results back until the agent has called some tool.
const subagentsDone = "Your subagents have finished. Call wait_agent for their results, finish the task, and give your final answer."

// maxWakes bounds those prompts. An agent could start a subagent after each, and no watchdog sees that as a call.
const maxWakes = 20

// subagent passes on a subagent's calls and usage. Its words and its failures are for the agent to deal with.
func (c *turn) subagent(e event) []model.Event {
	p := e.Params
	s := c.subagents[p.ThreadID]
	if s == nil {
		s = &subagent{}
		c.subagents[p.ThreadID] = s
	}
	switch e.Method {
	case "turn/started":
		s.turn = p.Turn.ID
	case "turn/completed":
		s.turn = ""
		if c.awaiting && !c.subagentsAreWorking() {
			return c.wake()
		}
	case "item/started":
		c.reasoning = p.Item.Type == "reasoning"
		if t, ok := p.Item.tool(); ok {
			return []model.Event{c.open.StartBy(p.ThreadID, t)}
		}
	case "item/completed":
		c.reasoning = false
		if p.Item.Type == "agentMessage" && !c.awaiting {
			c.unreported = 2 // The reply that is under way was asked for without this message.
		}
		return c.toolEnded(p.Item)
	case "thread/tokenUsage/updated":
		return countOnce(&s.total, p.TokenUsage.Total, p.TokenUsage.Last.usage(), p.TurnID == s.turn)
	case "error":
		return nil // Its retries can go on for ever, so they are no sign of life.
	}
	return c.alive()
}

// wake prompts an agent that has answered without its subagents' results.
func (c *turn) wake() []model.Event {
	if c.wakes == maxWakes {
		return []model.Event{wire.Failed(model.StoppedEarly, fmt.Sprintf("codex answered %d times without waiting for its subagents", maxWakes+1))}
	}
	c.wakes++
	c.unreported = 0
	c.unheard.Add(subagentsDone)
	c.startTurn()
	return c.alive()
}

// waitsForSubagents reports whether an item is a wait for subagents that are at work. Such a wait times out
// and is repeated. As a tool call it would look like a loop, and would hide a subagent's command that hangs.
func (c *turn) waitsForSubagents(i item) bool {
	switch i.Type {
	case "collabAgentToolCall":
		return i.Tool == "wait" && c.subagentsAreWorking()
	case "sleep":
		return c.subagentsAreWorking()
	}
	return false
}

func (c *turn) subagentsAreWorking() bool {
	for _, s := range c.subagents {
		if s.turn != "" {
			return true
		}
	}
	return false
}

// subagentLog follows a subagent of an interactive codex.
type subagentLog struct {
	thread  string
	rollout wire.Follower
	begun   bool // past the copy of the agent's conversation, with which a rollout may begin
	working bool
}

func (s *subagentLog) read(v *harness.View, open wire.Calls) {
	s.rollout.Read(func(line []byte) {
		var e rolloutEntry
		wire.Parse(line, &e)
		switch cmp.Or(e.Payload.Type, e.Type) {
		case "thread_settings_applied":
			s.begun = s.begun || e.Payload.ThreadID == s.thread
		case "task_started":
			s.working = true
		case "task_complete", "turn_aborted":
			s.working = false
		case "token_usage_record":
			v.Report(model.Event{Kind: model.Used, Usage: new(e.usage())})
		default:
			if s.begun {
				v.Report(e.call(s.thread, open)...)
			}
		}
	})
}
