package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Trees returns the tree of each commit.
func (r Repo) Trees(commits ...string) ([]string, error) {
	args := []string{"rev-parse"}
	for _, commit := range commits {
		args = append(args, commit+"^{tree}")
	}
	out, err := r.output(args...)
	return strings.Fields(out), err
}

// Carry makes in a scratch clone, whose index and files must be alike, the change that leads from one
// commit to another. It returns the tree of the result. After a Conflict the clone needs a Reset.
func (r Repo) Carry(from, to string, by Identity) (string, error) {
	change, err := r.Compose(Draft{Tree: to + "^{tree}", Parents: []string{from}, Message: "The change to carry\n", By: by})
	if err != nil {
		return "", err
	}
	err = r.withEnv(by.env...).withSetting("rerere.enabled", "false").run("cherry-pick", "--no-commit", change)
	if err == nil {
		return r.line("write-tree")
	}
	if files, _ := r.Unmerged(); len(files) > 0 {
		return "", &Conflict{files}
	}
	return "", err
}

// Identity is who commits are made as.
type Identity struct{ env []string }

// Identity returns the user of a repository, or fleetkit where the user has told git no name.
func (r Repo) Identity() Identity { return Identity{Repo{}.as(r).env} }

// Committer is the name and the address, as a sign-off has them.
func (i Identity) Committer() string {
	value := func(name string) string {
		at := slices.IndexFunc(i.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		return strings.TrimPrefix(i.env[at], name+"=")
	}
	return fmt.Sprintf("%s <%s>", value("GIT_COMMITTER_NAME"), value("GIT_COMMITTER_EMAIL"))
}

// Draft is a commit that has yet to be made.
type Draft struct {
	Tree    string
	Parents []string
	Message string
	By      Identity
	Signed  bool // with the key that the repository's config names
}

// Compose makes a commit, and moves no ref.
func (r Repo) Compose(d Draft) (string, error) {
	args := []string{"commit-tree"}
	if d.Signed {
		args = append(args, "-S")

		// This takes the terminal away. In the background of ours, a signer that asks for a passphrase would be stopped for ever.
		r.until = context.Background()
	}
	for _, parent := range d.Parents {
		args = append(args, "-p", parent)
	}
	return r.withEnv(d.By.env...).reading(d.Message).line(append(args, d.Tree)...)
}

// Keep copies a commit from a clone, which may be r itself, and points one of our own refs at it, so
// that it outlasts a garbage collection. The caller must be the only one to change that ref. kept is as for Take.
func (r Repo) Keep(ref string, from Repo, commit string, kept ...string) error {
	if err := r.UnlockRefs(ref); err != nil {
		return err
	}
	if from.Dir != r.Dir {
		if err := r.Take(from, commit, kept...); err != nil {
			return err
		}
	}
	return r.SetRefs(Ref{Name: ref, Object: commit})
}

// Trailed is a commit, with its parents and the values of one of its trailers.
type Trailed struct {
	Commit   string
	Parents  []string
	Trailers []string
}

// Log lists the commits that git log selects, the latest first.
func (r Repo) Log(trailer string, revs ...string) ([]Trailed, error) {
	format := "--format=%H%n%P%n%(trailers:key=" + trailer + ",valueonly)"
	entries, err := r.list(slices.Concat([]string{"log", "-z", "--no-show-signature", format}, revs, []string{"--"})...)
	var commits []Trailed
	for _, entry := range entries {
		commit, rest, _ := strings.Cut(entry, "\n")
		parents, trailers, _ := strings.Cut(rest, "\n")
		commits = append(commits, Trailed{commit, strings.Fields(parents), strings.Fields(trailers)})
	}
	return commits, err
}

// Subject returns the first line of a commit's message.
func (r Repo) Subject(commit string) (string, error) {
	return r.line("log", "-1", "--no-show-signature", "--format=%s", commit, "--")
}

// Hooks returns the paths of those of the named hooks that git would run in r.
func (r Repo) Hooks(names ...string) (map[string]string, error) {
	common, err := r.commonDir()
	if err != nil {
		return nil, err
	}
	settings, err := r.settings()
	dir := filepath.Join(common, "hooks")
	for _, s := range settings {
		// The last one is our own, which switches hooks off.
		if s.key() == "core.hookspath" && s.value != os.DevNull {
			dir = absolute(r.Dir, s.value)
		}
	}
	paths := map[string]string{}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			paths[name] = path
		}
	}
	return paths, err
}
