package home

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"fleetkit/lib/jsonx"
)

// Watchdogs says when an agent is stuck. Zero switches one off.
type Watchdogs struct {
	Stream  jsonx.Duration     `json:"stream"`  // The longest silence while no tool is running.
	Command jsonx.Duration     `json:"command"` // The longest that one tool call may take.
	Exempt  jsonx.List[string] `json:"exempt"`  // Calls that Command spares, by the tool's name or by text in its input.
	Backend jsonx.Duration     `json:"backend"` // The silence after which the model's endpoint is probed.

	Loop       Count `json:"loop"`        // How often one call may give the same result, among the last 20.
	NoProgress Count `json:"no_progress"` // How many results in a row may fail or repeat an earlier one.
	Churn      Count `json:"churn"`       // How many context windows tool output may fill.
}

func defaultWatchdogs() Watchdogs {
	return Watchdogs{
		Stream:     jsonx.Duration(10 * time.Minute),
		Command:    jsonx.Duration(15 * time.Minute),
		Backend:    jsonx.Duration(3 * time.Minute),
		Loop:       5,
		NoProgress: 8,
		Churn:      2,
	}
}

// Count is a number of times. It may be quoted, so that "0" switches off any watchdog.
type Count int

// UnmarshalJSON reads a whole number that is not negative.
func (c *Count) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseUint(strings.Trim(string(text), `"`), 10, 31)
	if err != nil {
		return fmt.Errorf("%s is not a count; write a whole number, 0 or more", text)
	}
	*c = Count(n)
	return nil
}

// Recovery says what follows a failure or a kill.
type Recovery struct {
	Retries  Count          `json:"retries"`  // Tries on the same model after a transient error or a short rate limit.
	Pause    jsonx.Duration `json:"pause"`    // The pause before a retry, unless the provider names a time.
	Short    jsonx.Duration `json:"short"`    // The longest time named by a provider that is waited for.
	Restarts Count          `json:"restarts"` // Tries on the same model after a watchdog's kill.

	// These say when a run tries again if its whole chain is cooling down and no reset time is known.
	FirstWait jsonx.Duration `json:"first_wait"`
	Wait      jsonx.Duration `json:"wait"` // The second wait, which then doubles up to MaxWait.
	MaxWait   jsonx.Duration `json:"max_wait"`
	Jitter    float64        `json:"jitter"` // The share by which a wait may be longer.
	Hourly    bool           `json:"hourly"` // Whether to try just after each full hour too.
	GiveUp    jsonx.Duration `json:"give_up"`
}

func defaultRecovery() Recovery {
	return Recovery{
		Retries:   1,
		Pause:     jsonx.Duration(time.Second),
		Short:     jsonx.Duration(15 * time.Second),
		Restarts:  2,
		FirstWait: jsonx.Duration(5 * time.Second),
		Wait:      jsonx.Duration(15 * time.Minute),
		MaxWait:   jsonx.Duration(5 * time.Hour),
		Jitter:    0.1,
		Hourly:    true,
		GiveUp:    jsonx.Duration(24 * time.Hour),
	}
}

func (r Recovery) validate() error {
	switch {
	case min(r.Wait, r.MaxWait).D() < time.Millisecond:
		return errors.New(`recovery.wait and recovery.max_wait must be 1ms or more; to fail without waiting, set recovery.give_up to "0"`)
	case r.Jitter < 0 || r.Jitter > 1:
		return errors.New("recovery.jitter is a share of a wait; give a number from 0 to 1")
	}
	return nil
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
