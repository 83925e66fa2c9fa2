package harness

import "fleetkit/lib/model"

// claudeSubagents holds the id of each subagent's latest reply, since every block of a reply repeats its usage.
type claudeSubagents map[string]string

// see returns the usage and the tool calls in a subagent's message. Its words are for the agent alone.
func (s claudeSubagents) see(subagent string, m claudeMessage, open calls) (events []model.Event) {
	usage := m.Usage.usage()
	if usage.Tokens() > 0 && m.ID != s[subagent] {
		s[subagent] = m.ID
		events = append(events, model.Event{Kind: model.Used, Usage: &usage})
	}
	for _, b := range m.Content {
		switch b.Type {
		case "tool_use":
			events = append(events, open.startBy(subagent, newTool(b.ID, b.Name, b.Input)))
		case "tool_result":
			events = append(events, open.end(b.ToolUseID, b.Content.text(), b.IsError)...)
		}
	}
	return events
}
