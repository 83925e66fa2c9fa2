package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHistoryHasWhatOnlyAMergeAdds(t *testing.T) {
	f, base := newRepo(t)
	f.git("config", "log.diffMerges", "off")
	f.git("config", "diff.renames", "copies")
	f.commit(":odd\nname", "one\n")
	f.git("checkout", "--quiet", "-b", "side", base)
	f.commit("side", "two\n")
	f.git("merge", "--no-commit", "main")
	f.write("slipped-in", "three\n")
	f.git("add", "slipped-in")
	f.git("commit", "--quiet", "-m", "Merge\n\n"+strings.Repeat("long\n", 5000))

	history, err := f.History(base, "HEAD")
	f.must(err)
	var edits []string
	for _, commit := range history {
		for _, edit := range commit.Edits {
			edits = append(edits, fmt.Sprintf("%d %s %s %s", len(commit.Parents), edit.Status, edit.Path, f.git("cat-file", "blob", edit.New.Object)))
		}
	}
	slices.Sort(edits)
	if want := []string{"1 A :odd\nname one", "1 A side two", "2 A slipped-in three"}; !slices.Equal(edits, want) {
		t.Errorf("got %q, want %q", edits, want)
	}
	if message := history[0].Message; !strings.HasPrefix(message, "Merge\n\nlong\n") || len(message) > 2000 {
		t.Errorf("the message has %d bytes: %.20q", len(message), message)
	}
}

func TestPatchNamesEachFile(t *testing.T) {
	f, base := newRepo(t)
	f.git("config", "diff.noprefix", "true")
	f.git("mv", "a", `new "a"`)
	f.write("with space", "diff --git a/x b/x\n")
	f.write("tab\tbed", "")
	f.write("left*out", "large\n")
	f.write("left in out", "small\n")
	f.git("add", "--all")
	f.git("commit", "--quiet", "-m", "Many")

	var got []string
	file := func(file PatchFile) { got = append(got, file.RenamedFrom+">"+file.Path) }
	line := func(line []byte) {
		if line[0] == '+' {
			got = append(got, string(line))
		}
	}
	f.must(f.Patch(base, "HEAD", []string{"left*out"}, file, line))
	if want := []string{">left in out", "+small\n", `a>new "a"`, ">tab\tbed", ">with space", "+diff --git a/x b/x\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestObjectsAreReadAndNamedAsGitDoes(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := emptyRepo(t, "--object-format="+format)
		commit := f.commit("a", "0123456789")
		object, err := ObjectOf(filepath.Join(f.Dir, "a"), 10, commit)
		f.must(err)
		if has, err := f.HasObject(commit, object); !has {
			t.Fatalf("%s: the commit lacks %s: %v", format, object, err)
		}
		var got string
		f.must(f.ReadBlobs([]string{object, object}, 4, func(_ string, size int64, start []byte) { got += fmt.Sprintf("%d %s,", size, start) }))
		if got != "10 0123,10 0123," {
			t.Errorf("%s: got %q", format, got)
		}
	}
}

func TestTakeBackWhereFilesAndDirectoriesSwap(t *testing.T) {
	f, _ := newRepo(t)
	base := f.commit("dir/file", "old\n")
	f.git("rm", "--quiet", "-r", "a", "dir")
	f.write("a/inner", "new\n")
	f.write("dir", "new\n")
	f.write("kept", "new\n")
	f.git("add", "--all")
	f.git("commit", "--quiet", "-m", "Swap")

	f.must(f.TakeBack(base, []string{"a", "a/inner", "dir", "dir/file"}))
	for name, want := range map[string]string{"a": "a\n", "dir/file": "old\n", "kept": "new\n"} {
		if got, err := os.ReadFile(filepath.Join(f.Dir, name)); string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestListingsStopAtTheirLimits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files, nameLength int
		want              error
	}{{MaxListed - 1, 8, nil}, {MaxListed + 1, 8, ErrTooMuch}, {1100, 2000, ErrTooMuch}} {
		f := emptyRepo(t)
		base := f.commit("a", "a\n")
		blob := f.git("rev-parse", "HEAD:a")
		var entries strings.Builder
		for i := range c.files {
			fmt.Fprintf(&entries, "100644 %s\t%0*d\n", blob, c.nameLength, i)
		}
		f.must(f.reading(entries.String()).run("update-index", "--index-info"))
		commit := f.git("commit-tree", "-p", base, "-m", "Add many", f.git("write-tree"))

		_, historyErr := f.History(base, commit)
		_, editsErr := f.Edits(base, commit)
		if !errors.Is(historyErr, c.want) || !errors.Is(editsErr, c.want) {
			t.Errorf("%d files gave %v and %v, want %v", c.files, historyErr, editsErr, c.want)
		}
	}
}
