package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"fleetkit/lib/disk"
)

// claudeTrust stores what claude's own dialog would, which covers every worktree of a
// repository. It has no flag for that. The rest of the file is kept.
func claudeTrust(h *Harness, repo string) error {
	path := filepath.Join(cmp.Or(h.Account, os.Getenv(h.login.variable), os.Getenv("HOME")), ".claude.json")
	unlock, err := claudeLock(path)
	if err != nil {
		return err
	}
	defer unlock()
	config, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	config, changed, err := setTrue(config, "projects", repo, "hasTrustDialogAccepted")
	if err != nil {
		return fmt.Errorf("cannot mark %s as trusted in %s: %w; mend that file", repo, path, err)
	}
	if !changed {
		return nil
	}
	return disk.Write(path, config, disk.PrivateFile)
}

// claudeLock takes claude's lock on a file: a directory beside it, which counts as abandoned after 10 s.
func claudeLock(path string) (unlock func(), err error) {
	lock := path + ".lock"
	for err = os.Mkdir(lock, 0o700); errors.Is(err, fs.ErrExist); err = os.Mkdir(lock, 0o700) {
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()).Abs() > 10*time.Second {
			if err := disk.Remove(lock); err != nil {
				return nil, err
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	return func() { _ = os.Remove(lock) }, err
}

// setTrue sets the value at a path of keys in a JSON object, which may be missing.
func setTrue(object []byte, keys ...string) (result []byte, changed bool, err error) {
	if len(keys) == 0 {
		return []byte("true"), string(object) != "true", nil
	}
	var fields map[string]json.RawMessage
	if len(object) > 0 {
		if err := json.Unmarshal(object, &fields); err != nil {
			return nil, false, err
		}
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	fields[keys[0]], changed, err = setTrue(fields[keys[0]], keys[1:]...)
	if err != nil {
		return nil, false, err
	}
	result, err = json.MarshalIndent(fields, "", "  ")
	return result, changed, err
}
