package acp

import (
	"cmp"
	"strings"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// maxSpeech bounds what is held of one message. Its end is kept, since a summary or a verdict stands there.
const maxSpeech = 4 << 20

// speech is what the agent is saying, which comes in chunks.
type speech struct {
	chunks []byte
	answer string // the latest whole message, until a tool is called
	note   string // the latest thing that the dialect has found the harness itself to say
}

// notified reads a notification. The events that the dialect finds in it take the place of its
// ordinary meaning, except that they add to what is known of a tool call.
func (t *Turn) notified(m message, found []model.Event) []model.Event {
	u := m.Params.Update
	switch {
	case u.SessionUpdate == "tool_call" || u.SessionUpdate == "tool_call_update":
		return t.toolUpdated(u, found)
	case len(found) > 0:
		return t.adopt(found)
	case m.Params.SessionID != t.session: // A subagent may have a session of its own.
		return nil
	}
	switch u.SessionUpdate {
	case "agent_message_chunk":
		return t.spoke(u.Content.text())
	case "agent_thought_chunk":
		return wire.Alive()
	case "plan":
		plan := model.Tool{ID: "plan", Name: "plan", Effect: model.Plans, Input: string(u.Entries)}
		return []model.Event{{Kind: model.ToolStart, Tool: &plan}, {Kind: model.ToolEnd, Tool: new(plan)}}
	case "usage_update":
		if t.dialect.Usage.Calls {
			t.modelReplied()
		}
		return t.meter.update(u.Used, u.Cost)
	}
	return nil
}

// adopt takes in the events that the dialect has found. A failure waits for the turn's end, since
// the agent may yet recover from it.
func (t *Turn) adopt(found []model.Event) (events []model.Event) {
	for _, e := range found {
		t.speech.note = cmp.Or(e.Text, t.speech.note)
		switch {
		case e.Kind == model.Failed && e.Failure != nil:
			t.failure = withProvidersWords(e.Failure)
			t.speech.note = e.Failure.Message
			events = append(events, wire.Say(model.Notice, e.Failure.Message)...)
		case e.Kind == model.Retry && e.Failure != nil:
			t.retrying = withProvidersWords(e.Failure)
			t.speech.chunks = nil // The reply will start again.
			events = append(events, e)
		case e.Kind == model.Used && e.Usage != nil:
			t.modelReplied()
			t.meter.count(*e.Usage)
			events = append(events, e)
		case e.Kind == model.Notice || e.Kind == model.Progress:
			events = append(events, e)
		}
	}
	return events
}

// modelReplied takes in that a request has had its whole reply, so earlier errors are over.
func (t *Turn) modelReplied() { t.failure, t.retrying = nil, nil }

func (t *Turn) spoke(text string) []model.Event {
	s := &t.speech
	if text == "" {
		return nil
	}
	echo := s.note != "" && strings.Contains(text, s.note)
	s.note = ""
	if echo { // The harness has put its own words among the model's.
		return nil
	}
	if !t.dialect.Usage.Calls { // Nothing else may tell us that the retry has worked.
		t.retrying = nil
	}
	s.chunks = append(s.chunks, text...)
	if len(s.chunks) > 2*maxSpeech {
		s.chunks = append([]byte(nil), s.chunks[len(s.chunks)-maxSpeech:]...)
	}
	return wire.Alive()
}

// endSpeech makes one message of the chunks so far.
func (t *Turn) endSpeech() []model.Event {
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.speech.chunks), ""))
	t.speech.chunks = nil
	t.speech.answer = cmp.Or(text, t.speech.answer)
	return wire.Say(model.Text, text)
}
