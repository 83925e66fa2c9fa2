package audit

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// largeFile is the size above which a file is flagged, and is left out of the diff. No more than
// that of any file is held in memory.
const largeFile = 4 << 20

// maxKept bounds the secrets and the targets of links that are kept from a change's files.
const maxKept = 2 << 20

// change is what a run would bring into its branch: the difference from its base, and every
// commit on the way there.
type change struct {
	repo         git.Repo
	base, commit string

	edits   []git.Edit // from the base to the commit
	history []git.Logged
	copies  copies
	secrets secrets

	// What is kept of each object that has been read, by its id. Few have a target or a secret.
	blobs     map[string]blob
	targets   map[string]string   // of the links
	secretsIn map[string][]string // private keys, and values from copied files

	manifestDigests map[string][sha256.Size]byte
}

type blob struct {
	size   int64
	binary bool
}

// readChange reads a run's commits, and each object that they touch once.
func readChange(t *task.Task) (*change, error) {
	r := t.Run
	c := &change{repo: git.At(r.Repo), base: r.BaseCommit, commit: cmp.Or(r.Commit, r.BaseCommit)}
	if err := c.copies.read(t, &c.secrets); err != nil {
		return nil, err
	}
	if c.commit == c.base {
		return c, nil
	}
	if err := c.readCommits(); err != nil {
		return nil, err
	}
	return c, c.readBlobs()
}

func (c *change) readCommits() (err error) {
	c.history, err = c.repo.History(c.base, c.commit)
	if err != nil {
		return err
	}

	// Most changes are one commit on their base, which saves a call.
	if len(c.history) == 1 && slices.Equal(c.history[0].Parents, []string{c.base}) {
		c.edits = c.history[0].Edits
		c.history[0].Edits = nil
		return nil
	}
	c.edits, err = c.repo.Edits(c.base, c.commit)
	return err
}

// allEdits yields the edits of the whole change with "", and then each commit's with its id.
func (c *change) allEdits() iter.Seq2[git.Edit, string] {
	return func(yield func(git.Edit, string) bool) {
		for _, commit := range append([]git.Logged{{Edits: c.edits}}, c.history...) {
			for _, edit := range commit.Edits {
				if !yield(edit, commit.ID) {
					return
				}
			}
		}
	}
}

func (c *change) readBlobs() error {
	var objects []string
	links := map[string]bool{}
	secretFiles := map[string]bool{}
	manifestFiles := map[string]bool{}
	for edit := range c.allEdits() {
		for _, version := range []git.Entry{edit.Old, edit.New} {
			if !version.IsBlob() {
				continue
			}
			objects = append(objects, version.Object)
			if version.IsLink() {
				links[version.Object] = true
			} else if secretName(edit.Path) {
				secretFiles[version.Object] = true
			} else if edit.Status == "M" && among(manifests, edit.Path) {
				manifestFiles[version.Object] = true
			}
		}
	}
	slices.Sort(objects)
	c.blobs = make(map[string]blob, len(objects))
	c.targets = map[string]string{}
	c.secretsIn = map[string][]string{}
	c.manifestDigests = map[string][sha256.Size]byte{}
	kept := 0
	err := c.repo.ReadBlobs(slices.Compact(objects), largeFile, func(object string, size int64, content []byte) {
		if kept > maxKept {
			return
		}
		keys := privateKeys(content)
		c.blobs[object] = blob{size: size, binary: bytes.Contains(content, []byte{0}) && !utf8.Valid(content)}
		if found := append(c.copies.valuesIn(content), keys...); len(found) > 0 {
			c.secretsIn[object] = slices.Clone(found)
			kept += len(strings.Join(found, ""))
		}
		if links[object] {
			c.targets[object] = string(content)
			kept += len(content)
		}
		if secretFiles[object] {
			c.secrets.learn(content)
		}
		if manifestFiles[object] && size <= largeFile {
			c.manifestDigests[object] = digestWithoutVersions(content)
		}
		c.secrets.add(keys...)
		c.copies.lookIn(object, content)
	})
	if err == nil && kept > maxKept {
		return git.ErrTooMuch
	}
	return err
}

// descends reports whether the commit contains its base. Unless it does, the diff is not the
// change that would land.
func (c *change) descends() bool {
	onBase := func(commit git.Logged) bool { return slices.Contains(commit.Parents, c.base) }
	return c.commit == c.base || slices.ContainsFunc(c.history, onBase)
}

// digest is the same for two changes that make the same edits.
func (c *change) digest() string {
	sum := sha256.New()
	for _, edit := range c.edits {
		fmt.Fprintln(sum, edit)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
}

// sides returns the versions of a file before and after an edit. One that is absent is zero.
func (c *change) sides(edit git.Edit) (before, after blob) {
	return c.blobs[edit.Old.Object], c.blobs[edit.New.Object]
}
