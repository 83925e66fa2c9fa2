package routing

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// Names under config/. The two files have the same names in a stored generation.
const (
	IndexFile    = "model-index.json"
	DispatchFile = "crew-dispatch.json"
	// PairLink is the link to a lane's published pair. Both files are links through it.
	PairLink = ".pair"
)

const idLength = 16

// Pair is the very bytes of the two routing files. An absent file is nil.
type Pair struct {
	Index, Dispatch []byte
}

// Generation is one frozen, validated pair.
type Generation struct {
	ID       string
	Files    Pair
	Index    *Index
	Dispatch *Dispatch
}

// Current reads and validates today's pair. It writes nothing.
func Current(h *home.Home) (*Generation, error) {
	files, err := ReadPair(h)
	if err != nil {
		return nil, err
	}
	g, err := files.Parse(h.Config())
	if err != nil {
		return nil, err
	}
	// A misspelt role is refused at once, not on the day that its rule is first taken.
	for _, c := range g.Dispatch.Chains() {
		for _, p := range c.Profiles() {
			if p.Role == "" {
				continue
			}
			if err := g.Index.knows(p.Role); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", h.Config(DispatchFile), c.Name, err)
			}
		}
	}
	return g, nil
}

// CurrentIndex reads today's index alone, whatever state the dispatch file is in.
func CurrentIndex(h *home.Home) (*Index, error) {
	data, err := readBetweenPushes(h, func(dir string) ([]byte, error) { return readOptional(filepath.Join(dir, IndexFile)) })
	if err != nil {
		return nil, err
	}
	return ParseIndex(h.Config(IndexFile), data)
}

// ReadPair returns today's files, unparsed.
func ReadPair(h *home.Home) (Pair, error) { return readBetweenPushes(h, readPair) }

func readPair(dir string) (p Pair, err error) {
	p.Index, err = readOptional(filepath.Join(dir, IndexFile))
	if err != nil {
		return p, err
	}
	p.Dispatch, err = readOptional(filepath.Join(dir, DispatchFile))
	return p, err
}

func readOptional(path string) ([]byte, error) {
	data, err := jsonx.ReadFile(path, jsonx.MaxConfig)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// ID returns the hash that names the pair's generation.
func (p Pair) ID() string {
	hash := sha256.New()
	for _, data := range [][]byte{p.Index, p.Dispatch} {
		fmt.Fprintf(hash, "%t %d\n%s", data != nil, len(data), data)
	}
	return hex.EncodeToString(hash.Sum(nil))[:idLength]
}

// Parse validates the shape of both files, naming them in errors as if they were in dir.
func (p Pair) Parse(dir string) (g *Generation, err error) {
	g = &Generation{ID: p.ID(), Files: p}
	g.Index, err = ParseIndex(filepath.Join(dir, IndexFile), p.Index)
	if err != nil {
		return nil, err
	}
	g.Dispatch, err = ParseDispatch(filepath.Join(dir, DispatchFile), p.Dispatch)
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Store keeps the generation in the home for as long as runs refer to it. It is idempotent,
// and mends a copy that a crash left half written. The id is a hash, so such a copy is never used.
func (g *Generation) Store(h *home.Home) error {
	dir := h.State("generations", g.ID)
	if err := disk.MkdirAll(dir); err != nil {
		return fmt.Errorf("cannot store the routing pair: %w; check that the home is writable", err)
	}
	// A recent time keeps control gc from deleting it before a run refers to it.
	_ = os.Chtimes(dir, time.Time{}, time.Now())
	return g.Files.Write(dir)
}

// Write makes the files in dir hold the pair, each in one step. Those that do already are not touched.
func (p Pair) Write(dir string) error {
	if err := put(filepath.Join(dir, IndexFile), p.Index); err != nil {
		return err
	}
	return put(filepath.Join(dir, DispatchFile), p.Dispatch)
}

func put(path string, data []byte) error {
	if data == nil {
		return disk.Remove(path)
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return disk.Write(path, data, 0o644)
}

// Open returns a stored generation.
func Open(h *home.Home, id string) (*Generation, error) {
	files, err := Stored(h, id)
	if err != nil {
		return nil, err
	}
	return files.Parse(h.State("generations", id))
}

// Stored returns a stored generation's files, unparsed.
func Stored(h *home.Home, id string) (Pair, error) {
	if len(id) != idLength || strings.Trim(id, "0123456789abcdef") != "" {
		return Pair{}, fault.Refuse(fault.UnknownGeneration, "%.40q is not a generation's id; see model-index history", id)
	}
	files, err := readPair(h.State("generations", id))
	if err == nil && files.ID() != id {
		err = fault.Refuse(fault.UnknownGeneration, "generation %s is missing from %s, or was changed there; route the task again in this home", id, h.State("generations"))
	}
	return files, err
}
