package acp

import (
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
)

// tokens is the usage in a prompt's reply.
type tokens struct {
	InputTokens, OutputTokens, ThoughtTokens, CachedReadTokens, CachedWriteTokens, TotalTokens int64
}

// cost is what the whole session has cost so far.
type cost struct {
	Amount   float64
	Currency string
}

// meter turns an agent's figures into events that each hold only what is new.
type meter struct {
	meaning home.Usage
	counted model.Usage // the tokens already reported, of those that the next reply covers
	context int64
	cost    float64 // of the session
	booked  float64 // the part of that which is already reported, by this turn or an earlier one
}

func (m *meter) count(u model.Usage) { m.counted = m.counted.Plus(u) }

// update reads a usage_update. Agents repeat those while they retry, so one is no event unless it stands for a call.
func (m *meter) update(used int64, c *cost) []model.Event {
	before := m.context
	m.context = used
	if c != nil && c.Currency == "USD" {
		if c.Amount < m.booked && m.cost == 0 { // The agent counts from this start, and not from the session's.
			m.booked = 0
		}
		m.cost = c.Amount
	}
	if !m.meaning.Calls {
		return nil
	}

	// Only the sum is known. Taking what was sent before as cached keeps the estimate of its price low
	// enough not to end a run that is within its budget. The reply corrects it.
	cached := min(before, used)
	call := model.Usage{Input: used - cached, CacheRead: cached, Context: used}
	m.count(call)
	return []model.Event{{Kind: model.Used, Usage: &call}}
}

// book reports the dollars that are new. They wait for the next tool call or for the reply,
// since tokens that were reported after their own cost would be priced a second time.
func (m *meter) book() []model.Event { return m.report(model.Usage{}) }

// settle reports what a prompt's reply adds to the figures so far.
func (m *meter) settle(reply *tokens) []model.Event {
	var rest model.Usage
	if reply != nil && m.meaning.Tokens != home.TokensFromEvents {
		whole := reply.usage(m.meaning.ThoughtsApart)
		if whole.Tokens() >= m.counted.Tokens() {
			rest = model.Usage{
				Input: whole.Input - m.counted.Input, Output: whole.Output - m.counted.Output,
				CacheRead: whole.CacheRead - m.counted.CacheRead, CacheWrite: whole.CacheWrite - m.counted.CacheWrite,
			}
		}
	}
	m.count(rest)
	if m.meaning.Tokens != home.TokensInTotal {
		m.counted = model.Usage{}
	}
	return m.report(rest)
}

func (m *meter) report(u model.Usage) []model.Event {
	usd := max(0, m.cost-m.booked)
	m.booked += usd
	if u == (model.Usage{}) && usd == 0 {
		return nil
	}
	u.Context = m.context
	return []model.Event{{Kind: model.Used, Usage: wire.Priced(u, usd)}}
}

// usage goes by the total. Where that is only input and output, the cache and the thoughts are within those.
func (t tokens) usage(thoughtsApart bool) model.Usage {
	u := model.Usage{Input: t.InputTokens, Output: t.OutputTokens, CacheRead: t.CachedReadTokens, CacheWrite: t.CachedWriteTokens}
	within := t.TotalTokens == t.InputTokens+t.OutputTokens
	if within {
		u.Input = max(0, u.Input-u.CacheRead-u.CacheWrite)
	}
	if thoughtsApart || t.TotalTokens >= u.Tokens()+t.ThoughtTokens {
		u.Output += t.ThoughtTokens
	}
	return u
}
