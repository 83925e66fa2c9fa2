package claude

import (
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// subagents holds the id of each subagent's latest reply, since every block of a reply repeats its usage.
type subagents map[string]string

// see returns the usage and the tool calls in a subagent's message. Its words are for the agent alone.
func (s subagents) see(subagent string, m message, open wire.Calls) (events []model.Event) {
	usage := m.Usage.usage()
	if usage.Tokens() > 0 && m.ID != s[subagent] {
		s[subagent] = m.ID
		events = append(events, model.Event{Kind: model.Used, Usage: &usage})
	}
	for _, b := range m.Content {
		switch b.Type {
		case "tool_use":
			events = append(events, open.StartBy(subagent, wire.NewTool(b.ID, b.Name, b.Input)))
		case "tool_result":
			events = append(events, open.End(b.ToolUseID, b.Content.Text(), b.IsError)...)
		}
	}
	return events
}
