package harness

import (
	"strings"

	"fleetkit/lib/fault"
)

// Set is the harnesses of one home, in order of preference.
type Set []*Harness

// Get returns the named harness, installed or not.
func (s Set) Get(name string) (*Harness, error) {
	names := make([]string, len(s))
	for i, h := range s {
		names[i] = h.Name
		if strings.EqualFold(h.Name, name) {
			return h, nil
		}
	}
	return nil, fault.Refuse(fault.UnknownHarness, "unknown harness %q (nearest: %s); define it under harnesses in fleet.json",
		name, strings.Join(fault.Nearest(name, names, 1), ""))
}
