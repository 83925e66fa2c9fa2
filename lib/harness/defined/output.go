package defined

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/jq"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
)

// translate runs an expression that yields events.
func translate(query *jq.Query, input []byte) ([]model.Event, error) {
	results, err := query.Filter(input)
	events := make([]model.Event, len(results))
	for i, result := range results {
		if json.Unmarshal(result, &events[i]) != nil {
			events[i] = model.Event{Kind: model.Notice, Text: fmt.Sprintf("the events expression gave %s, which is no event", result)}
		}
	}
	return events, err
}

// output reads stdout as the answer, or through the harness's events expression.
type output struct {
	events *jq.Query
	answer proc.Tail
}

func (o *output) Decode(line []byte) []model.Event {
	if o.events == nil {
		return o.keep(model.Event{Kind: model.Text, Text: string(line)})
	}
	found, err := translate(o.events, line)
	if err != nil {
		return []model.Event{{Kind: model.Notice, Text: string(line)}}
	}
	var events []model.Event
	for _, e := range found {
		events = append(events, o.keep(e)...)
	}
	return events
}

func (o *output) keep(e model.Event) []model.Event {
	switch e.Kind {
	case model.Text:
		fmt.Fprintln(&o.answer, e.Text)
	case model.TurnEnd:
		e.Text = cmp.Or(e.Text, o.answer.String())
	}
	return []model.Event{e}
}

func (o *output) Exited(status int, stderr string) model.Event {
	if status != 0 {
		return wire.ExitFailure(status, stderr)
	}
	return model.Event{Kind: model.TurnEnd, Text: o.answer.String()}
}
