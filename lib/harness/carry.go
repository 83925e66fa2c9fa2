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
	"time"

	"fleetkit/lib/disk"
)

// portable is an adapter whose CLI resumes a conversation under another account once its files are there.
type portable interface {
	// transcript names a folder of the config directory, and the pattern of a session's file within that.
	transcript(session string) (folder, pattern string)
}

func (claude) transcript(session string) (folder, pattern string) {
	return "projects", "*/" + session + ".jsonl"
}

func (codex) transcript(session string) (folder, pattern string) {
	return "sessions", "*/*/*/rollout-*-" + session + ".jsonl"
}

func (pi) transcript(session string) (folder, pattern string) {
	return "sessions", "*/*_" + session + ".jsonl"
}

func (omp) transcript(session string) (folder, pattern string) { return pi{}.transcript(session) }

// Carry brings a conversation to this account from whichever of the harness's accounts had it last.
// It copies the transcript and nothing of a login.
func (h *Harness) Carry(session string) error {
	adapter, ok := h.adapter.(portable)
	if !ok || strings.ContainsAny(session, `/\*?[`) {
		return errors.ErrUnsupported
	}
	folder, pattern := adapter.transcript(session)
	var from, name string
	var latest time.Time
	for _, account := range h.Accounts() {
		dir := filepath.Join(account.configDir(), folder)
		for _, found := range find(dir, pattern) {
			if info, err := os.Lstat(found); err == nil && info.Mode().IsRegular() && info.ModTime().After(latest) {
				from, name = dir, strings.TrimPrefix(found, dir+"/")
				latest = info.ModTime()
			}
		}
	}
	if from == "" {
		return fmt.Errorf("no account has the transcript of session %s", session)
	}
	to := filepath.Join(h.configDir(), folder)
	if disk.Same(from, to) { // Accounts may share the folder through a link.
		return nil
	}
	return copyWithin(from, to, name)
}

// copyWithin copies a file to the same place under another directory. A confined agent can write
// to both, so no link is followed out of either.
func copyWithin(from, to, name string) error {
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
