package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

const (
	// Midnight falls on a quarter of an hour in every time zone, so sums by quarter serve
	// callers in any zone, and still serve when the day changes.
	quarter = 15 * time.Minute
	// lookBack is how far before one caller's midnight another's can be.
	lookBack = 48 * time.Hour
	// saveAfter is how many bytes of ledger may be read before the cache is worth a synced write.
	saveAfter = 32 << 10
	// hashedTail is how many of the ledger's bytes before the cached offset must be as they were.
	hashedTail = 4 << 10
)

// spending is what the recent attempts in the ledger's first Offset bytes cost.
type spending struct {
	Offset   int64          `json:"offset"`
	From     time.Time      `json:"from"`     // Earlier attempts are left out.
	Quarters []quarterSpent `json:"quarters"` // The oldest comes first.
}

type quarterSpent struct {
	Start   time.Time `json:"start"`
	Dollars float64   `json:"dollars"`
}

// spendingCache is the file in which one process leaves its sums for the next.
type spendingCache struct {
	Spending spending `json:"spending"`
	Checksum string   `json:"checksum"`
}

func cachePath(h *home.Home) string { return h.State("spent.json") }

// SpentSince returns the dollars that attempts have cost since a local midnight.
//
// It parses only the end of the ledger, and takes the rest from a cache. The cache needs no
// lock: it is replaced whole, and each version is true of the part of the ledger that it covers.
// One that is damaged, or that describes a ledger which has since been cut or replaced, fails
// its checksum and is built again.
func SpentSince(h *home.Home, since time.Time) (float64, error) {
	for {
		dollars, err := spentSince(h, since)
		if !errors.Is(err, errReplaced) {
			return dollars, err
		}
	}
}

var errReplaced = errors.New("the ledger was replaced while it was being read")

func spentSince(h *home.Home, since time.Time) (float64, error) {
	ledger, err := os.Open(Path(h))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer ledger.Close()

	spent := loadSpending(h, ledger)
	if since.Before(spent.From) {
		spent = spending{}
	}
	spent.forgetBefore(since.Add(-lookBack))

	cachedOffset := spent.Offset
	spent.Offset, err = Read(h, cachedOffset, func(e Entry) error {
		spent.add(e)
		return nil
	})
	if err != nil {
		return 0, err
	}
	if isReplaced(ledger) {
		return 0, errReplaced
	}
	if spent.Offset-cachedOffset >= saveAfter {
		_ = spent.save(h, ledger) // The answer is right without the cache, as on a full disk.
	}
	return spent.since(since), nil
}

// isReplaced reports whether an open file's name now leads to another file, or to none.
func isReplaced(file *os.File) bool {
	opened, _ := file.Stat()
	current, _ := os.Stat(file.Name())
	return opened != nil && !os.SameFile(opened, current)
}

// loadSpending returns the cached sums, or none when they cannot be trusted for this ledger.
func loadSpending(h *home.Home, ledger *os.File) spending {
	var cache spendingCache
	text, err := jsonx.ReadFile(cachePath(h), jsonx.MaxConfig)
	if err != nil || json.Unmarshal(text, &cache) != nil {
		return spending{}
	}
	checksum, err := cache.Spending.checksum(ledger)
	if err != nil || checksum != cache.Checksum {
		return spending{}
	}
	return cache.Spending
}

func (s *spending) save(h *home.Home, ledger *os.File) error {
	checksum, err := s.checksum(ledger)
	if err != nil {
		return err
	}
	text, err := jsonx.Marshal(spendingCache{Spending: *s, Checksum: checksum})
	if err != nil {
		return err
	}
	return disk.Write(cachePath(h), text, disk.PrivateFile)
}

// checksum covers the sums, the ledger's inode and the last bytes that were summed. The inode
// alone would miss a ledger that was cut in place and has grown again.
func (s *spending) checksum(ledger *os.File) (string, error) {
	info, err := ledger.Stat()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, info.Sys().(*syscall.Stat_t).Ino)
	tail := min(s.Offset, hashedTail)
	if _, err := io.Copy(hash, io.NewSectionReader(ledger, s.Offset-tail, tail)); err != nil {
		return "", err
	}
	if err := json.MarshalWrite(hash, s); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// find returns the index of the first quarter that starts at start or later, and whether it starts then.
func (s *spending) find(start time.Time) (int, bool) {
	return slices.BinarySearchFunc(s.Quarters, start, func(q quarterSpent, start time.Time) int {
		return q.Start.Compare(start)
	})
}

func (s *spending) add(e Entry) {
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

// forgetBefore keeps the cache small however old the ledger is.
func (s *spending) forgetBefore(start time.Time) {
	if start.After(s.From) {
		first, _ := s.find(start)
		s.From = start.UTC()
		s.Quarters = s.Quarters[first:]
	}
}

func (s *spending) since(start time.Time) (dollars float64) {
	first, _ := s.find(start)
	for _, q := range s.Quarters[first:] {
		dollars += q.Dollars
	}
	return dollars
}
