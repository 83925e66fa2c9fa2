package web

import (
	"sync"

	"fleetkit/lib/view"
)

type runPage struct {
	*page
	Run      *view.Run
	Timeline *timeline
	Plot     *plot
	view.Evidence
}

func (s *Server) run(p *page) (string, any) {
	p.Title = p.r.PathValue("key")
	r := p.Find(p.Title)
	if r == nil {
		return "missing.html", p
	}
	return "run.html", runPage{
		page: p, Run: r, Plot: newPlot(r.Task.Run.Loop), Timeline: newTimeline(lastWorkedOn([]*view.Run{r}, 1), p.Palette),
		Evidence: s.evidence.read(s.source, r),
	}
}

// evidenceCache saves reading a run's log and diff anew for every drawing.
type evidenceCache struct {
	mu      sync.Mutex
	readers map[string]*view.EvidenceReader
}

const maxReaders = 8

func (c *evidenceCache) read(source *view.Source, r *view.Run) view.Evidence {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := r.Key() + r.Task.Run.Created.String() // An id may be used again after control rm.
	if c.readers[id] == nil {
		if c.readers == nil || len(c.readers) == maxReaders {
			c.readers = map[string]*view.EvidenceReader{}
		}
		c.readers[id] = &view.EvidenceReader{Store: source.Store}
	}
	return c.readers[id].Read(r)
}
