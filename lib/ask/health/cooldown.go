package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Key says what a cooldown covers.
type Key struct {
	Harness  string `json:"harness"`
	Account  string `json:"account,omitzero"`  // the harness's pinned config directory
	Provider string `json:"provider,omitzero"` // what precedes the first slash of the model's id
	Model    string `json:"model,omitzero"`    // empty for the harness's default, or AllModels
}

// AllModels is the Model of a cooldown that covers a provider's whole account.
const AllModels = "*"

// KeyOf returns the key of one model.
func KeyOf(harness, account, model string) Key {
	k := Key{Harness: harness, Account: account, Model: model}
	if provider, _, ok := strings.Cut(model, "/"); ok {
		k.Provider = provider
	}
	return k
}

func (k Key) whole() Key {
	k.Model = AllModels
	return k
}

func (k Key) String() string {
	switch {
	case k.Model == "":
		return k.Harness
	case k.Model == AllModels && k.Provider != "":
		return k.Harness + ":" + k.Provider + "/" + AllModels
	}
	return k.Harness + ":" + k.Model
}

// Cooldown is one run's discovery that a model is out of action, kept for all the others.
type Cooldown struct {
	Key
	AccountName string `json:"account_name,omitzero"`
	// Asked lists, for a whole account, the models that have failed themselves. Of the others it is only inferred.
	Asked []string `json:"asked,omitempty"`
	// Window names the full usage window that explains the failure, if the harness has told of one.
	Window  string     `json:"window,omitzero"`
	Class   task.Class `json:"class"`
	Message string     `json:"message"`
	Since   time.Time  `json:"since"`  // the first failure of this outage
	Failed  time.Time  `json:"failed"` // the latest
	Known   bool       `json:"known"`  // Until is the provider's own word
	// Until is when one run may try it again. A run that has no other model does so at
	// Retry, which is zero when waiting cannot help.
	Until time.Time `json:"until"`
	Retry time.Time `json:"retry,omitzero"`
}

func (c Cooldown) String() string { return model.OnAccount(c.Key.String(), c.AccountName) }

// inferredFor reports whether the cooldown covers a model only by what another has said. One that
// does not say which models have failed, as none from the first release does, holds for all alike.
func (c Cooldown) inferredFor(k Key) bool {
	return c.Key != k && len(c.Asked) > 0 && !slices.Contains(c.Asked, k.Model)
}

// agrees reports whether two failures are of one class and name the same reset, or none.
func (c Cooldown) agrees(other Cooldown) bool {
	if c.Class != other.Class || c.Known != other.Known {
		return false
	}
	return !c.Known || c.Until.Sub(other.Until).Abs() < time.Minute
}

// Reason says why the model is passed over.
func (c Cooldown) Reason() string {
	if c.Known {
		return fmt.Sprintf("%s until %s: %s", c.Class, c.Until.Format(time.RFC3339), c.Message)
	}
	return fmt.Sprintf("%s since %s: %s", c.Class, c.Since.Format(time.RFC3339), c.Message)
}

// Table is the cooldowns of a home.
type Table []Cooldown

// InForce returns the cooldowns that still keep some run from its model.
func (t Table) InForce(now time.Time) Table {
	return slices.DeleteFunc(slices.Clone(t), func(c Cooldown) bool { return !now.Before(c.Until) && !now.Before(c.Retry) })
}

func (t Table) get(k Key) *Cooldown {
	if i := slices.IndexFunc(t, func(c Cooldown) bool { return c.Key == k }); i >= 0 {
		return new(t[i])
	}
	return nil
}

// Find returns the cooldown that keeps a model out the longest, or nil. But what the model has
// said itself counts for more than what was inferred before that.
func (t Table) Find(k Key) *Cooldown {
	own, account := t.get(k), t.get(k.whole())
	switch {
	case own == nil || account == nil:
		return cmp.Or(own, account)
	case own.Until.After(account.Until), account.inferredFor(k) && own.Failed.After(account.Since):
		return own
	}
	return account
}

// Standing returns what the cooldowns mean for a model.
func (t Table) Standing(k Key) Standing {
	c := t.Find(k)
	return Standing{Cooldown: c, Inferred: c != nil && c.inferredFor(k)}
}

// Lift drops what a model's answer disproves: its cooldowns from before it was asked. If it was
// wrong to infer one for the whole account, that stays for the models which have failed.
func (t Table) Lift(k Key, asked time.Time) Table {
	disproved := func(c Cooldown) bool { return (c.Key == k || c.Key == k.whole()) && !c.Failed.After(asked) }
	account := t.get(k.whole())
	t = slices.DeleteFunc(t, disproved)
	if account == nil || !disproved(*account) || !account.inferredFor(k) || !asked.Before(account.Until) {
		return t
	}
	for _, failed := range account.Asked {
		own := *account
		own.Model, own.Asked = failed, nil
		t = t.with(own)
	}
	return t
}

// with returns the table with c in the place of any cooldown that has its key.
func (t Table) with(c Cooldown) Table {
	return append(slices.DeleteFunc(t, func(old Cooldown) bool { return old.Key == c.Key }), c)
}

// Lacks reports whether any of some earlier cooldowns has been lifted.
func (t Table) Lacks(earlier Table) bool {
	return slices.ContainsFunc(earlier, func(c Cooldown) bool { return t.Find(c.Key) == nil })
}
