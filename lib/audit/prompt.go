package audit

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
)

// maxInline is the longest text that goes into the prompt itself.
const maxInline = 32 << 10

// dossier is what the auditor's template is filled in from. A part that is nil is left out.
type dossier struct {
	Base, Commit string
	Scout        bool

	Brief      *part
	Amendments []amendment
	Told       *part
	Statements []string
	Checks     []shownCheck
	Flags      *part
	Earlier    *part
	Log        *part
	Files      *part
	Answer     *part

	Diff        string
	DiffLeftOut int // how many files' diffs are only in DiffFile
	DiffFile    string
}

// part is a text in the prompt, or else the file that holds it.
type part struct {
	Text         string
	File         string
	Lines, Bytes int
}

type amendment struct {
	At, By string
	Terms  *part
}

// attachments puts long texts where every harness may read and no commit can have a file.
type attachments struct {
	dir    string
	redact func(string) string
	err    error
}

func (a *attachments) part(name, text string) *part {
	text = a.redact(text)
	if text == "" {
		return nil
	}
	if len(text) <= maxInline {
		return &part{Text: text}
	}
	path := filepath.Join(a.dir, name)
	a.err = errors.Join(a.err, os.WriteFile(path, []byte(text), disk.PrivateFile))
	return &part{File: path, Lines: strings.Count(text, "\n"), Bytes: len(text)}
}

// prompt writes the auditor's prompt, for the checkout in dir.
func (e *examination) prompt(dir string) (string, error) {
	t := e.task
	attach := attachments{dir: filepath.Join(dir, ".git"), redact: e.redact}
	d := dossier{
		Base: e.change.base, Commit: e.change.commit, Scout: t.Kind == task.Scout,
		Statements: t.Statements(), Checks: showChecks(e.result.Checks),
		Brief:   attach.part("audit-task.txt", t.FullBrief()),
		Told:    attach.part("audit-messages.txt", strings.Join(t.Run.Remarks(), "\n\n")),
		Flags:   attach.part("audit-flags.txt", asLines(slices.Values(e.result.Flags), task.Flag.String)),
		Earlier: attach.part("audit-earlier.txt", asLines(slices.Values(e.earlierFindings()), finding)),
		Log:     attach.part("audit-log.txt", asLines(slices.Values(e.change.history), logEntry)),
		Files:   attach.part("audit-files.txt", asLines(e.change.listFiles(e.patch), listedFile.String)),
		Answer:  attach.part("audit-answer.txt", t.Run.Answer),
	}
	if i := slices.Index(d.Statements, t.Brief); i >= 0 {
		d.Statements[i] = "The task above is done in full."
	}
	for i, was := range t.Run.Amendments {
		terms := attach.part(fmt.Sprintf("audit-amendment-%d.txt", i+1), task.Terms(was.Brief, was.DoneWhen, was.Protect))
		d.Amendments = append(d.Amendments, amendment{was.At.Format("2006-01-02 15:04 MST"), was.Agent.Words(), terms})
	}

	var err error
	d.Diff, d.DiffLeftOut, err = e.patch.smallest(maxInline)
	if d.DiffLeftOut > 0 {
		d.DiffFile = filepath.Join(attach.dir, "audit.diff")
		err = copyFile(e.patch.path, d.DiffFile)
	}
	return prompt.Render("auditor", d), errors.Join(err, attach.err)
}

func asLines[T any](list iter.Seq[T], line func(T) string) string {
	var text strings.Builder
	for element := range list {
		text.WriteString(line(element) + "\n")
	}
	return text.String()
}

// earlierFindings returns the rounds that found fault with the work.
func (e *examination) earlierFindings() []task.Audit {
	return slices.DeleteFunc(slices.Clone(rounds(e.task.Audit)), func(a task.Audit) bool { return a.Verdict == task.Approved })
}

func finding(a task.Audit) string {
	line := fmt.Sprintf("Round %d, commit %.12s: %s", a.Round, a.Commit, a.Reason)
	if a.Discarded {
		line += "\nThat work was discarded, and this was begun afresh."
	}
	if len(a.Fixes) == 0 {
		return line
	}
	return line + "\n" + prompt.Bullets(a.Fixes)
}

func logLine(commit git.Logged) string {
	subject, _, _ := strings.Cut(commit.Message, "\n")
	return fmt.Sprintf("%.12s %s", commit.ID, subject)
}

func logEntry(commit git.Logged) string {
	_, body, _ := strings.Cut(commit.Message, "\n")
	return strings.ReplaceAll(strings.TrimSpace(logLine(commit)+"\n"+strings.TrimSpace(body)), "\n", "\n    ")
}

// copyFile does not link, since the auditor could then write the diff that its quotes are verified against.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := disk.Open(to, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(source)
	return errors.Join(err, file.Close())
}
