package stage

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
	f, err := Open(path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := flock(f, syscall.LOCK_EX); err != nil {
		return err
	}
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
	for r := bufio.NewReader(f); ; {
		line, err := r.ReadBytes('\n')
		if err == io.EOF {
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
