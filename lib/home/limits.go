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
	Stream  jsonx.Duration     `json:"stream"`  // of silence with no tool open
	Command jsonx.Duration     `json:"command"` // of one tool call
	Exempt  jsonx.List[string] `json:"exempt"`  // from Command: a tool's name, or text in its input
	Backend jsonx.Duration     `json:"backend"` // of silence before the endpoint is tried

	Loop       Count `json:"loop"`        // of the same call with the same result, among the last 20
	NoProgress Count `json:"no_progress"` // of failed or already-seen results in a row
	Churn      Count `json:"churn"`       // of context windows filled by tool output
}

func defaultWatchdogs() Watchdogs {
	return Watchdogs{
		Stream:  jsonx.Duration(10 * time.Minute),
		Command: jsonx.Duration(15 * time.Minute),
		Backend: jsonx.Duration(3 * time.Minute),
		Loop:    5, NoProgress: 8, Churn: 2,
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
	Retries  Count          `json:"retries"`  // on the same model, after a transient error or a short rate limit
	Pause    jsonx.Duration `json:"pause"`    // before a retry, unless the provider names a time
	Short    jsonx.Duration `json:"short"`    // the longest such time that is sat out
	Restarts Count          `json:"restarts"` // on the same model, after a watchdog's kill

	// The tries of a run whose whole chain is cooling, when no reset time is known.
	FirstWait jsonx.Duration `json:"first_wait"`
	Wait      jsonx.Duration `json:"wait"` // the second, which doubles up to MaxWait
	MaxWait   jsonx.Duration `json:"max_wait"`
	Jitter    float64        `json:"jitter"` // the share by which a wait may be longer
	Hourly    bool           `json:"hourly"` // also try just after each hour
	GiveUp    jsonx.Duration `json:"give_up"`
}

func defaultRecovery() Recovery {
	return Recovery{
		Retries: 1, Pause: jsonx.Duration(time.Second), Short: jsonx.Duration(15 * time.Second), Restarts: 2,
		FirstWait: jsonx.Duration(5 * time.Second), Wait: jsonx.Duration(15 * time.Minute), MaxWait: jsonx.Duration(5 * time.Hour),
		Jitter: 0.1, Hourly: true, GiveUp: jsonx.Duration(24 * time.Hour),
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
