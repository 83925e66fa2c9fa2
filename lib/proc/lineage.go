package proc

import (
	"bytes"
	"iter"
	"os"
	"slices"
)

// ownerPrefix starts the entry that says for whom a process works. It is a mark, so Detach drops it.
const ownerPrefix = markPrefix + "OWNER="

// Owned returns env with the owner that Lineage will find for the process and its descendants.
func Owned(env []string, owner string) []string { return append(slices.Clip(env), ownerPrefix+owner) }

// Ancestor is one process of a Lineage.
type Ancestor struct {
	ID
	Owner string // It is empty for a process with none, or whose environment we may not read.
}

// Self identifies this process.
func Self() ID {
	p, _ := inspect(os.Getpid())
	return p.ID
}

// Lineage yields this process, its parent, and so on. It ends with the first that stands outside
// every family, since whoever started that one has no more to do with it.
func Lineage() iter.Seq[Ancestor] {
	return func(yield func(Ancestor) bool) {
		for p, ok := inspect(os.Getpid()); ok; p, ok = inspect(p.parent) {
			env := Environ(p.PID)
			_, rest, _ := bytes.Cut(env, []byte("\x00"+ownerPrefix))
			owner, _, _ := bytes.Cut(rest, []byte{0})
			detached := p.session == p.PID && hasEntry(env, detachedEntry)
			if !yield(Ancestor{p.ID, string(owner)}) || detached || p.parent == 0 {
				return
			}
		}
	}
}

func environHas(pid int, entry string) bool { return hasEntry(Environ(pid), entry) }

func hasEntry(env []byte, entry string) bool { return bytes.Contains(env, []byte("\x00"+entry+"\x00")) }
