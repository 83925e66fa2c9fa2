package quota

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

type file struct {
	Version  int   `json:"version"`
	Readings Table `json:"readings"`
}

func path(h *home.Home) string { return h.State("quota.json") }

// Read returns a home's readings. A damaged file counts as empty.
func Read(h *home.Home) (Table, error) {
	data, err := os.ReadFile(path(h))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the quota: %w; check the file's permissions", err)
	}
	var f file
	if data == nil || json.Unmarshal(data, &f) != nil || f.Version != 1 {
		return nil, nil
	}
	return f.Readings, nil
}

// Update changes a home's readings.
func Update(h *home.Home, change func(Table) Table) error {
	return disk.Locked(h.State("quota.lock"), func() error {
		t, err := Read(h)
		if err != nil {
			return err
		}
		data, err := jsonx.Marshal(file{1, change(t)})
		if err != nil {
			return err
		}
		return disk.Write(path(h), append(data, '\n'), disk.PrivateFile)
	})
}

// Forget drops every reading.
func Forget(h *home.Home) error {
	if t, err := Read(h); len(t) == 0 {
		return err
	}
	return Update(h, func(Table) Table { return nil })
}
