package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

const (
	// saveAfter is how many bytes of ledger may be read before a cache is worth a synced write.
	saveAfter = 32 << 10
	// hashedTail is how many of the ledger's bytes before the cached offset must be as they were.
	hashedTail = 4 << 10
)

// Summary is what the lines of a ledger add up to. Its exported fields are cached as JSON.
type Summary interface {
	// Add takes in the next line.
	Add(Entry)
	// Trim drops the detail that is unlikely to be needed again, so that the cache stays small.
	Trim()
	// Complete reports whether none of the detail that was dropped has been needed.
	Complete() bool
}

// cache is the file in which one process leaves a summary for the next.
type cache struct {
	Summary  jsontext.Value `json:"summary"`
	Offset   int64          `json:"offset"` // how many bytes of the ledger it covers
	Checksum string         `json:"checksum"`
}

var errReplaced = errors.New("the ledger was replaced while it was being read")

// Summarize adds up the whole ledger, usually in a time that does not grow with it. blank makes the summary of no lines.
//
// It parses only the end of the ledger, and takes the rest from the named file in the home's state.
// That cache needs no lock: it is replaced whole, and each version is true of the part of the ledger
// that it covers. It is built again if it is damaged, if its ledger has since been cut or replaced,
// or if it proves not to be Complete.
func Summarize[S Summary](h *home.Home, cacheName string, blank func() S) (S, error) {
	for {
		summary, err := summarize(h, h.State(cacheName), blank)
		if !errors.Is(err, errReplaced) {
			return summary, err
		}
	}
}

func summarize[S Summary](h *home.Home, cachePath string, blank func() S) (S, error) {
	summary := blank()
	ledger, err := os.Open(Path(h))
	if errors.Is(err, fs.ErrNotExist) {
		return summary, nil
	} else if err != nil {
		return summary, err
	}
	defer ledger.Close()

	add := func(e Entry) error {
		summary.Add(e)
		return nil
	}
	var end int64
	start, found := loadCache(cachePath, ledger, summary)
	if found {
		if end, err = Read(h, start, add); err != nil {
			return summary, err
		}
	}
	if !found || !summary.Complete() {
		summary = blank()
		start = 0
		if end, err = Read(h, start, add); err != nil {
			return summary, err
		}
	}
	if isReplaced(ledger) {
		return summary, errReplaced
	}
	if end-start >= saveAfter {
		summary.Trim()
		_ = saveCache(cachePath, ledger, summary, end) // The answer is right without the cache, as on a full disk.
	}
	return summary, nil
}

// isReplaced reports whether an open file's name now leads to another file, or to none.
func isReplaced(file *os.File) bool {
	opened, _ := file.Stat()
	current, _ := os.Stat(file.Name())
	return opened != nil && !os.SameFile(opened, current)
}

// loadCache fills in a summary, and returns the offset that it has reached, if the cache can be trusted for this ledger.
func loadCache(path string, ledger *os.File, summary Summary) (offset int64, found bool) {
	var c cache
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &c) != nil {
		return 0, false
	}
	checksum, err := c.checksum(ledger)
	if err != nil || checksum != c.Checksum {
		return 0, false
	}
	return c.Offset, json.Unmarshal(c.Summary, summary, json.RejectUnknownMembers(true)) == nil
}

func saveCache(path string, ledger *os.File, summary Summary, offset int64) error {
	sums, err := jsonx.Marshal(summary)
	if err != nil {
		return err
	}
	c := cache{Summary: sums, Offset: offset}
	c.Checksum, err = c.checksum(ledger)
	if err != nil {
		return err
	}
	text, err := jsonx.Marshal(c)
	if err != nil {
		return err
	}
	return disk.Write(path, text, disk.PrivateFile)
}

// checksum covers the cache, the ledger's inode and the last bytes that were summed. The inode
// alone would miss a ledger that was cut in place and has grown again.
func (c cache) checksum(ledger *os.File) (string, error) {
	info, err := ledger.Stat()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, info.Sys().(*syscall.Stat_t).Ino, c.Offset)
	hash.Write(c.Summary)
	tail := min(c.Offset, hashedTail)
	if _, err := io.Copy(hash, io.NewSectionReader(ledger, c.Offset-tail, tail)); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
