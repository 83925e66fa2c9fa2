package disk

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// AppendLine adds a line to a log that many processes write. A last line that a crash tore
// is closed first, so that it spoils only itself.
func AppendLine(path string, line []byte, durable bool) error {
	f, err := openLog(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var text []byte
	if size, err := f.Seek(0, io.SeekEnd); err == nil && size > 0 {
		var last [1]byte
		if _, err := f.ReadAt(last[:], size-1); err == nil && last[0] != '\n' {
			text = append(text, '\n')
		}
	}
	if _, err := f.Write(append(append(text, line...), '\n')); err != nil || !durable {
		return err
	}
	return f.Sync()
}

// openLog opens and locks a log. TrimLines may replace the file during the wait for the lock, and
// then the new file is opened.
func openLog(path string) (*os.File, error) {
	for {
		f, err := Open(path, os.O_RDWR|os.O_APPEND)
		if err != nil {
			return nil, err
		}
		err = flock(f, syscall.LOCK_EX)
		held, statErr := f.Stat()
		if current, _ := os.Stat(path); err == nil && os.SameFile(held, current) {
			return f, nil
		}
		f.Close()
		if err != nil || statErr != nil {
			return nil, errors.Join(err, statErr)
		}
	}
}

// TrimLines takes lines out of a log, atomically and losing none that is being appended, and
// returns their size. A dry run only measures.
func TrimLines(path string, dryRun bool, drop func(line []byte) bool) (dropped int64, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if !dryRun {
		f, err := openLog(path)
		if err != nil {
			return 0, err
		}
		defer f.Close()
	}
	var kept []byte
	_, err = ReadLines(path, 0, func(line []byte) error {
		if drop(line) {
			dropped += int64(len(line)) + 1
		} else {
			kept = append(append(kept, line...), '\n')
		}
		return nil
	})
	if err != nil || dropped == 0 || dryRun {
		return dropped, err
	}
	return dropped, Write(path, kept, PrivateFile)
}

// ReadLines calls fn for each complete line of a log from offset on, and returns the offset
// at which to go on later. A missing log is empty.
func ReadLines(path string, offset int64, fn func(line []byte) error) (int64, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return offset, nil
	} else if err != nil {
		return offset, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return offset, err
	}
	r := bufio.NewReader(f)
	for {
		line, err := r.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if err == nil {
			err = fn(line[:len(line)-1])
		}
		if err != nil {
			return offset, err
		}
		offset += int64(len(line))
	}
}
