package harness

import (
	"cmp"

	"fleetkit/lib/model"
)

// codexSubagent is the thread of a subagent. It goes on after the agent has ended its turn.
type codexSubagent struct {
	turn  string // empty unless it is at work
	total int64  // its tokens so far
}

// subagentsDone wakes an agent that did not wait for its subagents, which codex would leave asleep.
// codex holds their results back until the agent has called some tool.
const subagentsDone = "Your subagents have finished. Call wait_agent for their results, finish the task, and give your final answer."

// subagent passes on a subagent's calls and usage. Its words and its failures are for the agent to deal with.
func (c *codexTurn) subagent(e codexEvent) []model.Event {
	p := e.Params
	s := c.subagents[p.ThreadID]
	if s == nil {
		s = &codexSubagent{}
		c.subagents[p.ThreadID] = s
	}
	switch e.Method {
	case "turn/started":
		s.turn = p.Turn.ID
	case "turn/completed":
		s.turn = ""
		if c.awaiting && !c.subagentsAreWorking() {
			c.unheard.add(subagentsDone)
			c.startTurn()
		}
	case "item/started":
		if t, ok := p.Item.tool(); ok {
			return []model.Event{c.open.startBy(p.ThreadID, t)}
		}
		c.reasoning = p.Item.Type == "reasoning"
	case "item/completed":
		return c.toolEnded(p.Item)
	case "thread/tokenUsage/updated":
		return countOnce(&s.total, p.TokenUsage.Total, p.TokenUsage.Last.usage(), p.TurnID == s.turn)
	case "error":
		return nil // Its retries can go on for ever, so they are no sign of life.
	}
	return c.alive()
}

func (c *codexTurn) subagentsAreWorking() bool {
	for _, s := range c.subagents {
		if s.turn != "" {
			return true
		}
	}
	return false
}

// codexSubagentLog follows a subagent of an interactive codex. Its rollout may begin with a copy of
// the agent's calls, so only its usage is passed on.
type codexSubagentLog struct {
	rollout follower
	working bool
}

func (s *codexSubagentLog) read(v *view) {
	s.rollout.read(func(line []byte) {
		var e codexEntry
		parse(line, &e)
		switch cmp.Or(e.Payload.Type, e.Type) {
		case "task_started":
			s.working = true
		case "task_complete", "turn_aborted":
			s.working = false
		case "token_usage_record":
			v.report(model.Event{Kind: model.Used, Usage: new(e.usage())})
		}
	})
}
