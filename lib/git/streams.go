package git

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// scan gives git's output to read as it comes, so that none of it has to be held.
func (r Repo) scan(read func(*bufio.Reader) error, args ...string) error {
	reader, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- r.stream(strings.NewReader(r.stdin), writer, args...)
		writer.Close()
	}()
	err := read(bufio.NewReader(reader))
	_, _ = io.Copy(io.Discard, reader) // Git is never cut short.
	return cmp.Or(<-ended, err)
}

// ReadBlobs calls each with every object's size and its first bytes, up to a limit. Those are
// valid only during the call.
func (r Repo) ReadBlobs(objects []string, limit int64, each func(object string, size int64, start []byte)) error {
	if len(objects) == 0 {
		return nil
	}
	read := func(output *bufio.Reader) error {
		var start []byte
		for _, object := range objects {
			header, _ := output.ReadString('\n')
			var size int64
			if _, err := fmt.Sscanf(header, object+" blob %d", &size); err != nil {
				return fmt.Errorf("git cat-file: cannot read the object %s: %q", object, header)
			}
			kept := int(min(size, limit))
			start = slices.Grow(start[:0], kept)[:kept]
			if _, err := io.ReadFull(output, start); err != nil {
				return err
			}
			each(object, size, start)
			if _, err := io.CopyN(io.Discard, output, size-int64(kept)+1); err != nil {
				return err
			}
		}
		return nil
	}
	return r.reading(strings.Join(objects, "\n")+"\n").scan(read, "cat-file", "--batch", "--buffer")
}

// ObjectOf returns the id that a file's content has in the repository of the id like.
func ObjectOf(path string, size int64, like string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha1.New()
	if len(like) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// PatchFile is the start of one file's part of a patch.
type PatchFile struct {
	Path        string
	RenamedFrom string
	Header      string // the lines before the first hunk
}

// Patch reads the patch between two commits, with renames found. It calls file for each file, and
// line for each line of that file's hunks. Git holds a file several times to compare it, so the
// large ones belong in leaveOut.
func (r Repo) Patch(from, to string, leaveOut []string, file func(PatchFile), line func([]byte)) error {
	args := slices.Concat([]string{"diff"}, plainDiff, []string{"--find-renames", "--submodule=short", from, to, "--"})
	for _, path := range leaveOut {
		args = append(args, ":(top,exclude,literal)"+path)
	}
	r.flags = append(slices.Clip(r.flags), "--no-literal-pathspecs")
	return r.scan(func(output *bufio.Reader) error {
		var header []byte
		endHeader := func() {
			if header != nil {
				file(parseHeader(string(header)))
				header = nil
			}
		}
		for {
			text, err := output.ReadBytes('\n')
			switch {
			case err != nil: // The patch ends in a newline, so this is its end.
				endHeader()
				return nil
			case bytes.HasPrefix(text, []byte(fileStart)):
				endHeader()
				header = text
			case header != nil && !bytes.HasPrefix(text, []byte("@@")):
				header = append(header, text...)
			default:
				endHeader()
				line(text)
			}
		}
	}, args...)
}

const fileStart = "diff --git "

func parseHeader(header string) PatchFile {
	unquote := func(name string) string {
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			return unquoted
		}
		return name
	}
	lines := strings.Split(header, "\n")

	// Unless the file is renamed, the first line has its name twice.
	names := strings.TrimPrefix(lines[0], fileStart)
	file := PatchFile{Header: header, Path: strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")}
	for _, line := range lines {
		if name, ok := strings.CutPrefix(line, "rename from "); ok {
			file.RenamedFrom = unquote(name)
		}
		if name, ok := strings.CutPrefix(line, "rename to "); ok {
			file.Path = unquote(name)
		}
	}
	file.Path = strings.Clone(file.Path) // A caller that keeps it need not keep the header.
	return file
}
