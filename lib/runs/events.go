package runs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// A run's log is two files of up to about maxLog bytes, so it always holds the latest events.
const (
	maxLog  = 16 << 20
	maxText = 16 << 10
)

// Logged is one line of a run's log.
type Logged struct {
	At      task.Time `json:"at"`
	Attempt int       `json:"attempt,omitzero"`
	model.Event
}

func (s Store) logPaths(id string) (older, newer string) {
	return s.Dir(id, "events.1.jsonl"), s.Dir(id, "events.jsonl")
}

// Journal is where the models that are asked on a run's behalf leave their history.
type Journal struct {
	store Store
	id    string

	mu   sync.Mutex
	log  *os.File
	size int64
}

// Journal returns a run's journal, which the caller must Close.
func (s Store) Journal(id string) *Journal { return &Journal{store: s, id: id} }

// Update changes the history in the run's record.
func (j *Journal) Update(change func(*task.History)) error {
	_, err := j.store.Update(j.id, func(t *task.Task) error {
		change(&t.Run.History)
		return nil
	})
	return err
}

// Log adds an event to the run's log. A log that cannot be written does not stop the work.
func (j *Journal) Log(attempt int, e model.Event) {
	if e.Kind == model.Progress {
		return
	}
	e.Text = clip(e.Text)
	if e.Tool != nil {
		tool := *e.Tool
		tool.Input, tool.Output = clip(tool.Input), clip(tool.Output)
		e.Tool = &tool
	}
	line, err := jsonx.Marshal(Logged{task.Now(), attempt, e})
	j.mu.Lock()
	defer j.mu.Unlock()
	if err == nil && j.open() == nil {
		n, _ := j.log.Write(append(line, '\n'))
		j.size += int64(n)
	}
}

// Note logs something that we did, rather than the agent.
func (j *Journal) Note(format string, args ...any) {
	j.Log(0, model.Event{Kind: model.Notice, Text: fmt.Sprintf(format, args...)})
}

func (j *Journal) open() (err error) {
	older, newer := j.store.logPaths(j.id)
	if j.log != nil && j.size > maxLog {
		j.log.Close()
		j.log = nil
		// If this fails, the file only grows on.
		_ = os.Rename(newer, older)
	}
	if j.log == nil {
		j.log, err = os.OpenFile(newer, os.O_WRONLY|os.O_APPEND|os.O_CREATE, disk.PrivateFile)
		if err == nil {
			j.size, err = j.log.Seek(0, io.SeekEnd)
		}
	}
	return err
}

// Close closes the log.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.log != nil {
		j.log.Close()
		j.log = nil
	}
}

// clip keeps both ends of a long text.
func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return fmt.Sprintf("%s\n… %d bytes left out …\n%s", text[:maxText/2], len(text)-maxText, text[len(text)-maxText/2:])
}

// LogReader reads a run's log, each call going on where the last one stopped.
type LogReader struct {
	older, newer string
	file         os.FileInfo // of the newer file when it was last read
	offset       int64
}

// Log returns a reader at the start of a run's log.
func (s Store) Log(id string) *LogReader {
	older, newer := s.logPaths(id)
	return &LogReader{older: older, newer: newer}
}

// Read calls fn for each event not yet read. It passes over a line that a crash tore.
func (r *LogReader) Read(fn func(Logged) error) error {
	each := func(line []byte) error {
		var e Logged
		if json.Unmarshal(line, &e) == nil {
			return fn(e)
		}
		return nil
	}
	info, err := os.Stat(r.newer)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The log has been rotated, so the file that was being read is now the older one.
	if !os.SameFile(r.file, info) {
		if _, err := disk.ReadLines(r.older, r.offset, each); err != nil {
			return err
		}
		r.file, r.offset = info, 0
	}
	r.offset, err = disk.ReadLines(r.newer, r.offset, each)
	return err
}
