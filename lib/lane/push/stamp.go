package push

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// Stamp orders pushes. The source keeps the last one that it gave out.
type Stamp struct {
	Version int    `json:"version"`
	Source  string `json:"source"` // a random name of the pushing home
	// Sequence is the time in microseconds, but never goes back. So order survives the loss
	// of a source's state as well as a step of its clock.
	Sequence int64 `json:"sequence"`
}

func sentPath(h *home.Home) string { return h.State("push", "sent.json") }

func nextStamp(h *home.Home, dryRun bool) (last Stamp, err error) {
	if err := load(sentPath(h), &last); err != nil {
		return last, err
	}
	next := Stamp{version, cmp.Or(last.Source, rand.Text()), max(last.Sequence+1, time.Now().UnixMicro())}
	if dryRun {
		return next, nil
	}
	return next, save(sentPath(h), next)
}

// load leaves v as it is when the file is absent.
func load(path string, v any) error {
	data, err := jsonx.ReadFile(path, maxPack)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = jsonx.Decode(path, data, v)
	}
	if err != nil {
		return fault.Fail(fault.CorruptRecord, "%v; or delete that file, and the next push makes it anew", err)
	}
	return nil
}

func save(path string, v any) error {
	data, err := jsonx.Marshal(v)
	if err != nil {
		return err
	}
	return disk.Write(path, append(data, '\n'), disk.PrivateFile)
}
