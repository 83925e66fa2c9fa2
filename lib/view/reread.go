package view

import "time"

// Reread is Fleet for a caller that has just changed the home, and must not be shown it as it was.
func (s *Source) Reread() *Fleet {
	s.mu.Lock()
	s.aroundAt = time.Time{}
	s.mu.Unlock()
	return s.Fleet()
}
