package ledger

import (
	"slices"
	"time"

	"fleetkit/lib/home"
)

const (
	// Midnight falls on a quarter of an hour in every time zone, so sums by quarter serve
	// callers in any zone, and still serve when the day changes.
	quarter = 15 * time.Minute
	// lookBack is how far before one caller's midnight another's can be.
	lookBack = 48 * time.Hour

	spendingCache = "spent.json"
)

// spending is the Summary of what recent attempts have cost.
type spending struct {
	From     time.Time      `json:"from"`     // Earlier attempts are left out.
	Quarters []quarterSpent `json:"quarters"` // The oldest comes first.

	midnight time.Time // that of the caller
}

type quarterSpent struct {
	Start   time.Time `json:"start"`
	Dollars float64   `json:"dollars"`
}

// SpentSince returns the dollars that attempts have cost since a local midnight.
func SpentSince(h *home.Home, midnight time.Time) (dollars float64, err error) {
	spent, err := Summarize(h, spendingCache, func() *spending {
		return &spending{From: midnight.Add(-lookBack).UTC(), midnight: midnight}
	})
	if err != nil {
		return 0, err
	}
	first, _ := spent.find(midnight)
	for _, q := range spent.Quarters[first:] {
		dollars += q.Dollars
	}
	return dollars, nil
}

// find returns the index of the first quarter that starts at start or later, and whether it starts then.
func (s *spending) find(start time.Time) (int, bool) {
	return slices.BinarySearchFunc(s.Quarters, start, func(q quarterSpent, start time.Time) int {
		return q.Start.Compare(start)
	})
}

func (s *spending) Add(e Entry) {
	if e.Kind != Attempt || e.At.Before(s.From) {
		return
	}
	start := e.At.UTC().Truncate(quarter)
	i, found := s.find(start)
	if !found {
		s.Quarters = slices.Insert(s.Quarters, i, quarterSpent{Start: start})
	}
	s.Quarters[i].Dollars += e.Usage.Dollars()
}

func (s *spending) Trim() {
	if start := s.midnight.Add(-lookBack); start.After(s.From) {
		first, _ := s.find(start)
		s.From = start.UTC()
		s.Quarters = s.Quarters[first:]
	}
}

func (s *spending) Complete() bool { return !s.midnight.Before(s.From) }
