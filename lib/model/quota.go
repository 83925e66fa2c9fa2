package model

import (
	"time"

	"fleetkit/lib/jsonx"
)

// Metered is the kind of event whose Quota is what the harness has just learnt. It is not logged.
const Metered Kind = "quota"

// Quota is what a harness says of the allowances of the account that it runs on.
type Quota struct {
	Provider string   `json:"provider,omitzero"` // It is set only by a harness that has several.
	Plan     string   `json:"plan,omitzero"`
	Windows  []Window `json:"windows"`
	Overage  bool     `json:"overage,omitzero"` // Requests past a full window are served, and charged for.
}

// Window is an allowance that is renewed at a known time.
type Window struct {
	Name    string         `json:"name"`           // It is unique within an account and a provider, such as "5h" or "7d opus".
	Model   string         `json:"model,omitzero"` // A part of the ids of the models that it bounds. Empty means all.
	Used    float64        `json:"used_percent"`
	Length  jsonx.Duration `json:"length,omitzero"`
	Resets  time.Time      `json:"resets,omitzero"`
	Reached bool           `json:"reached,omitzero"`      // The provider refuses requests, whatever Used says.
	Read    time.Time      `json:"read,omitzero"`         // It is set when the window is stored.
	Cost    Cost           `json:"request_cost,omitzero"` // Likewise.
}

// Cost is how much of a window one request has been seen to use.
type Cost struct {
	Percent  float64 `json:"percent"`
	Requests int     `json:"requests"` // how many have been seen
}

// Full reports whether the window has nothing left.
func (w Window) Full() bool { return w.Used >= 100 || w.Reached }

// Figures is what was known of an account's quota when a model was chosen.
type Figures struct {
	Windows  []Window       `json:"windows"`           // those that bound the model
	Runway   jsonx.Duration `json:"runway,omitzero"`   // how long they last at their pace so far, if not until they reset
	Priority *float64       `json:"priority,omitzero"` // by which a balanced chain is ordered
	Agents   int            `json:"agents,omitzero"`   // for how many a floor reserved quota, this one included
}

// OnAccount adds to a name that of an account, if it has one.
func OnAccount(name, account string) string {
	if account == "" {
		return name
	}
	return name + " on " + account
}
