package home

import (
	"errors"
	"time"

	"fleetkit/lib/jsonx"
)

// Watchdogs says when an agent is stuck. Zero switches one off.
type Watchdogs struct {
	Stream  jsonx.Duration `json:"stream"`
	Command jsonx.Duration `json:"command"`
	Backend jsonx.Duration `json:"backend"`
}

func defaultWatchdogs() Watchdogs {
	return Watchdogs{
		Stream:  jsonx.Duration(10 * time.Minute),
		Command: jsonx.Duration(15 * time.Minute),
		Backend: jsonx.Duration(3 * time.Minute),
	}
}

// Recovery says how long to wait when every model of a chain is cooling down.
type Recovery struct {
	GiveUp jsonx.Duration `json:"give_up"`
}

func defaultRecovery() Recovery {
	return Recovery{GiveUp: jsonx.Duration(24 * time.Hour)}
}

// Budget caps what one task may spend over all its attempts and audits. Zero is no cap.
type Budget struct {
	USD    float64        `json:"usd,omitzero"`
	Tokens int64          `json:"tokens,omitzero"`
	Time   jsonx.Duration `json:"time,omitzero"`
}

// Validate refuses a cap that could never be met.
func (b Budget) Validate() error {
	if b.USD < 0 || b.Tokens < 0 {
		return errors.New("a budget cannot be negative; leave it out for no cap")
	}
	return nil
}

// Budgets is the default budget of a task, and the home's own.
type Budgets struct {
	Budget
	DailyUSD float64 `json:"daily_usd"`
}

func (b Budgets) validate() error {
	return errors.Join(b.Validate(), Budget{USD: b.DailyUSD}.Validate())
}
