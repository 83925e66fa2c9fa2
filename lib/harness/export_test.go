package harness

import "fleetkit/lib/model"

// Tap shows each line of the harness's stdout to see.
func (h *Harness) Tap(see func(line []byte)) { h.tap = see }

// Replay decodes a turn's output with no process, up to the event that ends it.
func (h *Harness) Replay(output [][]byte) (events []model.Event) {
	l, err := h.adapter.begin(Request{Prompt: "Begin."})
	if err != nil {
		panic(err)
	}
	for _, line := range output {
		decoded := l.decode(line)
		if e, ok := l.decoder.(stderrDecoder); ok {
			decoded = append(decoded, e.decodeStderr(line)...)
		}
		for _, e := range decoded {
			events = append(events, e)
			if e.Kind == model.TurnEnd || e.Kind == model.Failed {
				return events
			}
		}
	}
	return append(events, l.exited(0, ""))
}
