package routing

import (
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// Epoch says when a generation was first seen to be a home's current pair.
type Epoch struct {
	Version    int       `json:"version"`
	At         time.Time `json:"at"`
	Generation string    `json:"generation"`
}

// HistoryPath returns where a home keeps its history, one Epoch a line.
func HistoryPath(h *home.Home) string { return h.State("generations.jsonl") }

// History lists the pairs that the home has had, oldest first.
func History(h *home.Home) ([]Epoch, error) {
	var all []Epoch
	_, err := disk.ReadLines(HistoryPath(h), 0, func(line []byte) error {
		var e Epoch
		// A line that a crash tore is passed over, and so is one that two commands both wrote.
		if json.Unmarshal(line, &e) == nil && !endsWith(all, e.Generation) {
			all = append(all, e)
		}
		return nil
	})
	return all, err
}

func endsWith(history []Epoch, generation string) bool {
	return len(history) > 0 && history[len(history)-1].Generation == generation
}

// Remember stores the generation and notes in the history that it is the current one.
func (g *Generation) Remember(h *home.Home) error {
	if err := g.Store(h); err != nil {
		return err
	}
	past, err := History(h)
	if err != nil || endsWith(past, g.ID) {
		return err
	}
	line, err := jsonx.Marshal(Epoch{1, time.Now().UTC().Truncate(time.Millisecond), g.ID})
	if err != nil {
		return err
	}
	return disk.AppendLine(HistoryPath(h), line, true)
}
