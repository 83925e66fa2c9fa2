package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The prefixes of full names.
const (
	Heads   = "refs/heads/"
	Tags    = "refs/tags/"
	Remotes = "refs/remotes/"
	Origin  = Remotes + "origin/"
)

// Ref is a full name, and the object that it is at.
type Ref struct {
	Name, Object string

	Target    string // the ref that a symbolic one stands for
	Annotated bool   // The object is a tag.
	Current   bool   // HEAD is on it.
}

// Refs lists the refs that have one of these names, or are below one. It also takes the filters of git for-each-ref.
func (r Repo) Refs(patterns ...string) ([]Ref, error) {
	const format = "--format=%(refname)%09%(objectname)%09%(symref)%09%(objecttype)%09%(HEAD)"
	out, err := r.output(append([]string{"for-each-ref", format}, patterns...)...)
	var refs []Ref
	for line := range strings.Lines(out) {
		f := strings.Split(line, "\t")
		refs = append(refs, Ref{Name: f[0], Object: f[1], Target: f[2], Annotated: f[3] == "tag", Current: f[4][0] == '*'})
	}
	return refs, err
}

// Lookup returns the name and the commit of each of these refs that exists. It is for the refs of
// one run, since to list those git reads the directories that hold the refs of all runs.
func (r Repo) Lookup(names ...string) ([]Ref, error) {
	commits, err := r.Commits(names...)
	var refs []Ref
	for i, commit := range commits {
		if commit != "" {
			refs = append(refs, Ref{Name: names[i], Object: commit})
		}
	}
	return refs, err
}

// SetRefs moves or makes all the refs, or none. One with no object is deleted.
func (r Repo) SetRefs(refs ...Ref) error {
	if len(refs) == 0 {
		return nil
	}
	var commands strings.Builder
	for _, ref := range refs {
		if ref.Object == "" {
			fmt.Fprintf(&commands, "delete %s\n", ref.Name)
		} else {
			fmt.Fprintf(&commands, "update %s %s\n", ref.Name, ref.Object)
		}
	}
	return r.reading(commands.String()).run("update-ref", "--stdin")
}

// DropBrokenRefs deletes the refs whose objects are gone.
func (r Repo) DropBrokenRefs() error {
	refs, err := r.output("for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return err
	}
	whole, err := r.reading(refs).output("cat-file", "--batch-check=%(rest)")
	if err != nil {
		return err
	}
	wholeNames := strings.Fields(whole)
	for line := range strings.Lines(refs) {
		if name := strings.Fields(line)[1]; !slices.Contains(wholeNames, name) {
			err = errors.Join(err, r.run("update-ref", "--no-deref", "-d", name))
		}
	}
	return err
}

// Beyond returns the commits that rev reaches and none of the others does, the latest first.
func (r Repo) Beyond(rev string, others []string) ([]string, error) {
	return r.reading(rev+"\n^"+strings.Join(others, "\n^")+"\n").List("--topo-order", "--stdin")
}

// List returns the commits that git rev-list selects, the latest first.
func (r Repo) List(revs ...string) ([]string, error) {
	out, err := r.output(slices.Concat([]string{"rev-list"}, revs, []string{"--"})...)
	return strings.Fields(out), err
}

// Commits returns the commit that each revision names, or "" where it names none.
func (r Repo) Commits(revs ...string) ([]string, error) {
	var query strings.Builder
	for _, rev := range revs {
		if strings.Contains(rev, "\n") {
			return nil, fmt.Errorf("%q is not a revision", rev)
		}
		query.WriteString(rev + "^{commit}\n")
	}
	out, err := r.reading(query.String()).line("cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	commits := strings.Split(out, "\n")
	for i, commit := range commits {
		if strings.Contains(commit, " ") { // "REV missing" or "REV ambiguous"
			commits[i] = ""
		} else if endsLikeDescription(revs[i]) {
			exists, err := r.test("show-ref", "--verify", "--quiet", revs[i])
			if err != nil {
				return nil, err
			}
			if !exists {
				commits[i] = ""
			}
		}
	}
	return commits, nil
}

// endsLikeDescription is true of the full name of a ref that ends as the output of git describe does.
// If there is no refs/heads/fix-g2024, git takes that for the commit whose id begins with 2024.
func endsLikeDescription(rev string) bool {
	beforeDigits := strings.TrimRight(rev, "0123456789abcdefABCDEF")
	return strings.HasPrefix(rev, "refs/") && strings.HasSuffix(beforeDigits, "-g")
}

// Commit is Commits for one revision.
func (r Repo) Commit(rev string) (string, error) {
	commits, err := r.Commits(rev)
	if err != nil {
		return "", err
	}
	return commits[0], nil
}

// Tip returns the commit that a branch is at, or "" if there is no such branch.
func (r Repo) Tip(branch string) (string, error) {
	// Each step of a task asks this. A branch that has moved lately has a file of its own, which outranks
	// a packed entry, and reading that takes no process.
	text, _ := os.ReadFile(filepath.Join(r.Dir, ".git", Heads+branch))
	if commit := strings.TrimSuffix(string(text), "\n"); objectFormat(commit) != "" {
		return commit, nil
	}
	return r.Commit(Heads + branch)
}

// objectFormat returns the hash that has made a full id, or "" for any other text.
func objectFormat(id string) string {
	switch sum, err := hex.DecodeString(id); {
	case err != nil:
	case len(sum) == sha1.Size:
		return "sha1"
	case len(sum) == sha256.Size:
		return "sha256"
	}
	return ""
}

// Branch returns the local branch that rev names, or "" if it names none.
func (r Repo) Branch(rev string) (string, error) {
	name, err := r.line("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
	if branch, ok := strings.CutPrefix(name, Heads); ok {
		return branch, err
	}
	return "", err
}

// Contains reports whether ancestor is commit or comes before it.
func (r Repo) Contains(commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	return r.test("merge-base", "--is-ancestor", ancestor, commit)
}

// ForkPoint is MergeBase, but returns "" for commits that share no history.
func (r Repo) ForkPoint(a, b string) (string, error) {
	fork, err := r.MergeBase(a, b)
	if saidNo(err) {
		return "", nil
	}
	return fork, err
}

// MergeBase returns the latest commit that two commits share.
func (r Repo) MergeBase(a, b string) (string, error) { return r.line("merge-base", a, b) }

// Dirty reports whether a checkout holds anything that is neither committed nor ignored, but for the given paths.
func (r Repo) Dirty(except ...string) (bool, error) {
	entries, err := r.list("status", "-z", "--no-renames", "--untracked-files=normal")
	counts := func(entry string) bool { return !slices.Contains(except, entry[3:]) }
	return slices.ContainsFunc(entries, counts), err
}

// Unclean lists what makes a checkout Dirty. A directory that is untracked as a whole ends in a slash.
func (r Repo) Unclean() ([]string, error) {
	entries, err := r.status("--untracked-files=normal")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry[3:]
	}
	return names, err
}

// Unignored lists the files of a checkout that are tracked, or would be after "git add".
func (r Repo) Unignored() ([]string, error) {
	return r.list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// DirtyAmong returns those of the files that a checkout has otherwise than its HEAD, and does not ignore.
func (r Repo) DirtyAmong(files []string) ([]string, error) {
	entries, err := r.status("--untracked-files=all")
	var dirty []string
	for _, entry := range entries {
		if slices.Contains(files, entry[3:]) {
			dirty = append(dirty, entry[3:])
		}
	}
	return dirty, err
}

// Tracked reports whether a repository tracks the file at path, which need not exist. Git
// is run only where there is a repository.
func Tracked(path string) (bool, error) {
	// Resolve the links in as much of the path as exists.
	parent, name := filepath.Dir(path), filepath.Base(path)
	dir, err := filepath.EvalSymlinks(parent)
	for err != nil {
		name = filepath.Join(filepath.Base(parent), name)
		parent = filepath.Dir(parent)
		dir, err = filepath.EvalSymlinks(parent)
	}
	for top := dir; ; top = filepath.Dir(top) {
		if hasGitDir(top) {
			files, err := At(top).list("ls-files", "-z", "--", filepath.Join(dir, name))
			return len(files) > 0, err
		}
		if top == filepath.Dir(top) {
			return false, nil
		}
	}
}

// hasGitDir reports whether dir has a .git that git would take for one: a file, or a directory with
// a HEAD. Codex's sandbox makes an empty .git wherever it may write, /tmp included.
func hasGitDir(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil
}
