// Package model holds the values that the record, the routing files and the adapters share:
// what names a model, what it costs, and what it reports while it works. It runs nothing, so a
// package that only stores or shows these values depends on no adapter.
package model

// Usage is what model calls consumed. Input leaves out cached tokens.
type Usage struct {
	Input      int64    `json:"input,omitzero"`
	Output     int64    `json:"output,omitzero"`
	CacheRead  int64    `json:"cache_read,omitzero"`
	CacheWrite int64    `json:"cache_write,omitzero"`
	USD        *float64 `json:"usd,omitzero"`       // nil when unknown, which is not free
	Estimated  bool     `json:"estimated,omitzero"` // USD is a list price, not a charge
	Context    int64    `json:"context,omitzero"`   // tokens in the context after the latest call
}

// Tokens counts every token sent or received.
func (u Usage) Tokens() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Dollars returns the known cost.
func (u Usage) Dollars() float64 {
	if u.USD == nil {
		return 0
	}
	return *u.USD
}

// Plus returns u with later usage added.
func (u Usage) Plus(later Usage) Usage {
	u.Input += later.Input
	u.Output += later.Output
	u.CacheRead += later.CacheRead
	u.CacheWrite += later.CacheWrite
	u.Estimated = u.Estimated || later.Estimated
	if later.USD != nil {
		u.USD = new(u.Dollars() + *later.USD)
	}
	if later.Context > 0 {
		u.Context = later.Context
	}
	return u
}

// Price is in dollars per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read,omitzero"`
	CacheWrite float64 `json:"cache_write,omitzero"`
}

// Known returns nil for the zeros that catalogs give where they have no price.
func (p Price) Known() *Price {
	if p == (Price{}) {
		return nil
	}
	return &p
}
