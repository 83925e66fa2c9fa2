// Package cache stores what the runs of a home have found out about its models and accounts.
// All of that can be found out again, so a file that is damaged, or of another version, counts as empty.
package cache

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

const version = 1

// file is a version number beside the fields of the struct T.
type file[T any] struct {
	Version int `json:"version"`
	Content T   `json:",embed"`
}

// Read returns what state/NAME.json holds.
func Read[T any](h *home.Home, name string) (content T, err error) {
	data, err := os.ReadFile(h.State(name + ".json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return content, fmt.Errorf("cannot read the %s: %w; check the file's permissions", name, err)
	}
	var f file[T]
	if json.Unmarshal(data, &f) == nil && f.Version == version {
		content = f.Content
	}
	return content, nil
}

// Update changes that durably, under a lock.
func Update[T any](h *home.Home, name string, change func(*T)) error {
	return disk.Locked(h.State(name+".lock"), func() error {
		content, err := Read[T](h, name)
		if err != nil {
			return err
		}
		change(&content)
		data, err := jsonx.Marshal(file[T]{version, content})
		if err != nil {
			return err
		}
		return disk.Write(h.State(name+".json"), append(data, '\n'), disk.PrivateFile)
	})
}
