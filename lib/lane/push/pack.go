// Package push copies a home's routing pair and inherited files to its lanes.
//
// The source reads them once into a Pack, under a lock that also gives out the pack's Stamp, so
// a later stamp always has later content. Each lane judges the pack for itself and answers with
// a Report.
//
// A lane takes one pack at a time, and never an older one over a newer. It writes its receipt
// first, then backs up any file that was edited on the lane, then changes the files, and last
// tells its runs. A push that is killed at any point is therefore completed by the next one.
// The two files of the pair change in one rename; publish has the steps.
package push

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
)

const (
	version = 1

	// maxPack bounds a whole pack, as JSON.
	maxPack = 64 << 20

	neverSend = "dispatch-never-send"
)

// Pack is one push: the very bytes that every lane is to have.
type Pack struct {
	Stamp
	Pair  [2]File `json:"pair"` // the index, then the rules
	Files []File  `json:"files"`
}

// File is a file under config/: its content, proof of its absence, or why neither is sent.
type File struct {
	Name     string `json:"name"`
	Data     []byte `json:"data,omitzero"`
	SHA256   string `json:"sha256,omitzero"`
	Absent   bool   `json:"absent,omitzero"`
	Withheld string `json:"withheld,omitzero"`
}

// Freeze reads and validates the home's files, once. What is wrong with them is withheld in
// the pack, and is no error. A dry run writes nothing.
func Freeze(ctx context.Context, h *home.Home, dryRun bool, notice func(string, ...any)) (*Pack, error) {
	settings, err := h.Settings()
	if err != nil {
		return nil, err
	}
	var (
		p      Pack
		g      *routing.Generation
		broken error
	)
	read := func() (err error) {
		g, broken = routing.Current(h)
		for _, name := range append([]string{neverSend}, settings.Inherit...) {
			name = filepath.Clean(name)
			listed := slices.ContainsFunc(p.Files, func(f File) bool { return f.Name == name })
			if !listed {
				p.Files = append(p.Files, readFile(h, name))
			}
		}
		p.Stamp, err = nextStamp(h, dryRun)
		return err
	}
	if dryRun {
		err = read()
	} else {
		// One lock covers the files and the stamp, so that a later stamp always has later content.
		err = disk.Locked(h.State("push", "sent.lock"), read)
	}
	if err != nil {
		return nil, err
	}
	if broken == nil {
		_, broken = check(ctx, h, g, dryRun, notice)
	}
	if broken != nil {
		p.Pair = [2]File{{Name: routing.IndexFile, Withheld: broken.Error()}, {Name: routing.DispatchFile, Withheld: broken.Error()}}
		return &p, ctx.Err()
	}
	p.Pair = [2]File{fileOf(routing.IndexFile, g.Files.Index), fileOf(routing.DispatchFile, g.Files.Dispatch)}
	if !dryRun {
		err = g.Remember(h)
	}
	return &p, cmp.Or(err, ctx.Err())
}

// check judges a pair by one home's catalogs, and lists the ids that they say nothing about.
func check(ctx context.Context, h *home.Home, g *routing.Generation, dryRun bool, notice func(string, ...any)) (unverified []string, err error) {
	catalogs, err := catalog.Open(h)
	if err != nil {
		return nil, err
	}
	catalogs.ReadOnly, catalogs.Notice = dryRun, notice
	report := g.Check(ctx, catalogs, nil)
	for _, f := range report.Faults {
		err = errors.Join(err, f)
	}
	return report.Unverified, err
}

// Faults lists, once each, the reasons for which the source withholds files.
func (p *Pack) Faults() (faults []error) {
	if why := p.Pair[0].Withheld; why != "" {
		faults = append(faults, fault.Refuse(fault.Withheld, "the routing pair is withheld from every lane: %s", why))
	}
	for _, f := range p.Files {
		if f.Withheld != "" {
			faults = append(faults, fault.Refuse(fault.Withheld, "%s is withheld from every lane: %s", f.Name, f.Withheld))
		}
	}
	return faults
}

// Withholds reports whether the source itself withholds a file for that reason.
func (p *Pack) Withholds(reason string) bool {
	return slices.ContainsFunc(slices.Concat(p.Pair[:], p.Files), func(f File) bool { return f.Withheld == reason })
}

func readFile(h *home.Home, name string) File {
	var data []byte
	err := checkName(name)
	if err == nil {
		data, err = jsonx.ReadFile(h.Config(name), jsonx.MaxConfig)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{Name: name, Withheld: err.Error()}
	}
	return fileOf(name, data)
}

func fileOf(name string, data []byte) File {
	return File{Name: name, Data: data, SHA256: digest(data), Absent: data == nil}
}

// digest returns the SHA-256 of a file's content, or "" for an absent file.
func digest(data []byte) string {
	if data == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// checkName refuses what may not be inherited.
func checkName(name string) error {
	top, _, _ := strings.Cut(strings.ToLower(name), "/") // Some file systems ignore letter case.
	switch {
	case !filepath.IsLocal(name) || name != filepath.Clean(name) || name == ".":
		return fault.Refuse(fault.BadName, `%q is not a file inside config/; correct it in "inherit"`, name)
	case slices.Contains([]string{"fleet.json", routing.IndexFile, routing.DispatchFile, routing.PairLink, pairsDir, ".git"}, top):
		return fault.Refuse(fault.BadName, `%q cannot be inherited, being the lane's own or part of the routing pair; take it out of "inherit"`, name)
	}
	return nil
}
