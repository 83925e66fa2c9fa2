package ledger

import (
	"os"

	"fleetkit/lib/home"
)

// Follower reads a home's ledger as it grows.
type Follower struct {
	Home *home.Home

	file   os.FileInfo
	offset int64
}

// Read calls fn for each entry not yet read, and reports whether the ledger has changed. When it
// has been replaced or cut, restart is called first and every entry is new again.
func (f *Follower) Read(restart func(), fn func(Entry)) (changed bool, err error) {
	info, err := os.Stat(Path(f.Home))
	if err != nil && !os.IsNotExist(err) {
		return false, err
	}
	if f.file != nil && (info == nil || !os.SameFile(f.file, info) || info.Size() < f.offset) {
		restart()
		f.offset, changed = 0, true
	}
	if f.file = info; info == nil || info.Size() == f.offset {
		return changed, nil
	}
	from := f.offset
	f.offset, err = Read(f.Home, from, func(e Entry) error {
		fn(e)
		return nil
	})
	return changed || f.offset > from, err
}
