package gc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
)

// glob matches patterns under state/. The home's own path is not part of the pattern, since it
// may hold any character.
func (c *Collector) glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(c.Home.State()), pattern) // This fails only for a bad pattern.
		for _, name := range names {
			paths = append(paths, c.Home.State(name))
		}
	}
	return paths
}

func (c *Collector) sweep(kind string, patterns ...string) {
	for _, path := range c.glob(patterns...) {
		c.remove(kind, path, c.cutoff)
	}
}

// remove deletes a file or a tree, unless some of it has changed since then.
func (c *Collector) remove(kind, path string, since time.Time) {
	g := Garbage{Kind: kind, Path: path}
	fresh := false
	err := filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if !info.ModTime().Before(since) {
			fresh = true
		}
		if !info.IsDir() {
			g.Bytes += info.Size()
		}
		return nil
	})
	if fresh || errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err == nil && !c.DryRun {
		err = disk.RemoveAll(path)
	}
	if err != nil {
		c.faults = append(c.faults, fault.Fail(fault.Unwritable, "cannot collect %s: %w; check its permissions", path, err))
	} else {
		c.Found(g)
	}
}

// trim drops the old lines of a log, and reports whether that went well. A line that cannot be
// read stays, since its age is not known.
func trim[Line any](c *Collector, kind, path string, old func(Line) bool) bool {
	dropped, err := disk.TrimLines(path, c.DryRun, func(text []byte) bool {
		var line Line
		return json.Unmarshal(text, &line) == nil && old(line)
	})
	if err != nil {
		c.faults = append(c.faults, err)
	} else if dropped > 0 {
		c.Found(Garbage{kind, path, dropped})
	}
	return err == nil
}
