package quota

import (
	"fleetkit/lib/ask/cache"
	"fleetkit/lib/home"
)

const cacheName = "quota"

type stored struct {
	Readings Table `json:"readings"`
}

// Read returns a home's readings.
func Read(h *home.Home) (Table, error) {
	s, err := cache.Read[stored](h, cacheName)
	return s.Readings, err
}

// Update changes a home's readings.
func Update(h *home.Home, change func(Table) Table) error {
	return cache.Update(h, cacheName, func(s *stored) { s.Readings = change(s.Readings) })
}

// Forget drops every reading.
func Forget(h *home.Home) error {
	if t, err := Read(h); len(t) == 0 {
		return err
	}
	return Update(h, func(Table) Table { return nil })
}
