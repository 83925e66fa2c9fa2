package harness

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness/wire"
)

// Carry brings a conversation to this account from the one whose directory is from, or if that is
// empty, from the first that has it. It copies the transcript and nothing of a login. Nothing is taken
// from an account that is no longer listed, and an older copy in another does not stand in for it.
func (h *Harness) Carry(session, from string) error {
	adapter, ok := h.Adapter.(Portable)
	if !ok || strings.ContainsAny(session, `/\*?[`) {
		return errors.ErrUnsupported
	}
	folder, pattern := adapter.Transcript(session)
	for _, account := range h.Accounts() {
		if from != "" && !disk.Same(from, account.ConfigDir()) {
			continue
		}
		dir := filepath.Join(account.ConfigDir(), folder)
		if found := wire.Find(dir, pattern); len(found) > 0 {
			return copyWithin(dir, filepath.Join(h.ConfigDir(), folder), strings.TrimPrefix(found[0], dir+"/"))
		}
	}
	return fmt.Errorf("the transcript of session %s is gone, or its account is no longer in fleet.json", session)
}

// copyWithin copies a file to the same place under another directory. A confined agent can write
// to both, so no link is followed out of either.
func copyWithin(from, to, name string) error {
	if disk.Same(from, to) { // Accounts may share the folder through a link.
		return nil
	}
	source, err := os.OpenInRoot(from, name)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := disk.MkdirAll(to); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	partial := name + ".partial"
	if err := root.Remove(partial); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.PrivateFile)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Sync(), target.Close()); err != nil {
		return err
	}
	return root.Rename(partial, name)
}
