package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
)

// MaxID is the length of the longest id.
const MaxID = 64

// CheckID refuses an id that could not name both a directory and a branch.
func CheckID(id string) error {
	startsWell := id != "" && alphanumeric(rune(id[0]))
	hasOddRune := strings.ContainsFunc(id, func(r rune) bool { return !idRune(r) })
	gitRefuses := strings.Contains(id, "..") || strings.HasSuffix(id, ".") || strings.HasSuffix(id, ".lock")
	if !startsWell || hasOddRune || gitRefuses || len(id) > MaxID {
		return fault.Refuse(fault.BadID, "%.80q is not a valid id; use up to %d letters, digits, '.', '_' and '-' that make a git branch name", id, MaxID)
	}
	return nil
}

// Numbered returns the id of a task's nth run.
func Numbered(id string, n int) string {
	suffix := "-" + strconv.Itoa(n)
	return id[:min(len(id), MaxID-len(suffix))] + suffix
}

// LocalID returns the id that a file's name has in a repository, where another has taken the plain one.
func LocalID(name, repo string) string {
	const repoWidth = 16
	sum := sha256.Sum256([]byte(name + "\x00" + repo))
	place := slug(filepath.Base(repo))
	place = strings.TrimSuffix(place[:min(len(place), repoWidth)], "-")
	suffix := "-" + place + "-" + hex.EncodeToString(sum[:3])
	return name[:min(len(name), MaxID-len(suffix))] + suffix
}

// IDFromName returns a file's name as an id. A name that cannot be one gives its first words and a hash.
func IDFromName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if id := strings.Join(strings.Fields(name), "-"); CheckID(id) == nil {
		return id
	}
	return slug(name) + "-" + digest(Spec{ID: name})[:8]
}

func alphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func idRune(r rune) bool { return alphanumeric(r) || r == '.' || r == '_' || r == '-' }

// Admit validates a task and gives it an id if it has none. The id is given even to a task
// that is refused, so that the refusal can name it.
func (t *Task) Admit() error {
	if t.ID == "" {
		t.ID = slug(t.Brief) + "-" + t.Identity()[:8]
		t.fields = slices.Insert(t.fields.Without("id"), 0, jsonx.Member{Name: "id", Value: []byte(strconv.Quote(t.ID))})
	}
	return cmp.Or(CheckID(t.ID), t.Validate())
}

// Identity is a hash of the task's fields, which tells a rerun from another task of the same id.
func (t *Task) Identity() string {
	spec := t.Spec
	spec.ID = ""
	spec.Repo = t.RepoDir()
	spec.Use = nil
	for _, p := range t.Use {
		spec.Use = append(spec.Use, unsteered(p))
	}
	return digest(spec)
}

// unsteered drops the keys about quota, which an earlier release passed over in making an identity.
func unsteered(p model.Profile) model.Profile {
	p.Steering = model.Steering{}
	if p.Then != nil {
		p.Then = new(unsteered(*p.Then))
	}
	return p
}

// Revision is a hash of what an audit judges the work against. A check that ran after another setup
// proves nothing about this one, so each edit of that counts too.
func (t *Task) Revision() string {
	doneWhen := slices.Concat(t.DoneWhen, t.ProjectChecks())
	terms := Spec{Brief: t.Brief, DoneWhen: doneWhen, Milestones: t.Milestones, Protect: t.Protected()}
	if t.Run != nil && t.Run.Setups.Edits > 0 {
		terms.Setup = strconv.Itoa(t.Run.Setups.Edits)
	}
	return digest(terms)[:12]
}

// ownRevision is the Revision of the task as it is written, without what its run adds.
func (t *Task) ownRevision() string { return t.Submitted().Revision() }

func digest(spec Spec) string {
	text, _ := jsonx.Marshal(spec) // A Spec holds nothing that cannot be encoded.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// RepoDir returns the absolute path of the task's repository: the top of the checkout that
// holds repo, so that a task is the same from any directory inside it.
func (t *Task) RepoDir() string {
	if t.Run != nil && t.Run.Repo != "" {
		return t.Run.Repo
	}
	if top, ok := checkoutTops.Load(t.Repo); ok {
		return top.(string)
	}
	top := CheckoutTop(t.Repo)
	checkoutTops.Store(t.Repo, top)
	return top
}

// checkoutTops remembers what CheckoutTop found, because the tasks of a batch mostly name one repository.
var checkoutTops sync.Map

// CheckoutTop returns the top of the checkout that holds a path, or else that path made absolute.
func CheckoutTop(path string) string {
	abs, _ := filepath.Abs(path)
	start, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return abs // The path may exist on a lane. If it does not, spawn refuses it.
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		// A bare repository has no .git, and must not be taken for part of a checkout around it.
		if exists(dir, ".git") || isBareRepo(dir) {
			return dir
		}
	}
	return start
}

func isBareRepo(dir string) bool {
	return exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs")
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// slug returns the first few words of text, as they can stand in an id.
func slug(text string) string {
	const width = 32
	var out string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !alphanumeric(r) }) {
		if out != "" && len(out)+len(word) > width {
			break
		}
		out += strings.ToLower(word[:min(len(word), width)]) + "-"
	}
	return cmp.Or(strings.TrimSuffix(out, "-"), "task")
}
