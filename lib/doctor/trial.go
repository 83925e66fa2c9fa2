package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/ask"
	"fleetkit/lib/ask/health"
	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// MaxTokens is the budget of one member. It must allow for a CLI's own prompt, which is sent with each call.
const MaxTokens = 500_000

// Each step is proved by something that an agent could not give without having taken it.
const (
	greeting   = "hello"
	filedWord  = "quillwort" // It is in word.txt, and in no prompt.
	spokenWord = "marmot"    // It is in the first prompt, and in no file.

	// The random name keeps a proxy from answering out of its cache.
	introduction = "This is check %.8s of your tools. Take only these steps, and then answer in one line. " +
		"Keep the word " + spokenWord + " in mind for later, and write it nowhere.\n\n"
	workerSteps = "1. Create the file hello.txt, holding the one word " + greeting + ".\n" +
		"2. Run this shell command: git hash-object seed.txt > hash.txt"
	readerSteps = "1. Read the file word.txt.\n2. Answer with the word that it holds."
	recall      = "Which word were you to keep in mind? Answer with it, and use no tools."
)

var (
	errTimeout = errors.New("it has not finished in time")
	errNoJob   = errors.New("no Slurm job has begun in time")
)

// trial is one member's task, in a repository of its own. It is also the journal of that conversation.
type trial struct {
	outcome
	dir     string
	seed    string
	history task.History
}

// try takes a member through its task, and leaves nothing of it in the home but the ledger's lines.
func (l *Live) try(ctx context.Context, m member, id string) outcome {
	t := &trial{outcome: outcome{member: m}, seed: rand.Text()}
	if m.unfit != nil {
		t.err = m.unfit
		return t.outcome
	}
	if m.agent.Supports(false) != nil {
		t.err = errNotHeadless
		return t.outcome
	}

	// The directory is in the home, as a workspace is, so that a wrap or a Slurm node sees it.
	top := l.home.State("tmp", id)
	t.dir = filepath.Join(top, "work")
	scratch := filepath.Join(top, "scratch")
	defer func() { _ = errors.Join(disk.RemoveAll(top), disk.RemoveAll(confine.Temps(l.home, id))) }() // gc takes what stays.
	if err := cmp.Or(context.Cause(ctx), disk.MkdirAll(scratch), t.makeRepository()); err != nil {
		t.err = err
		return t.outcome
	}

	asker := &ask.Asker{
		Home: l.home, Task: id, Chain: []model.Member{m.Member}, Generation: l.generation,
		Dir: t.dir, Scratch: scratch, Policy: standInPolicy(l.home, id, t.dir, l.confined),
		ReadOnly: m.readOnly(), Isolated: m.isolated, Budget: home.Budget{Tokens: MaxTokens}, Journal: t,
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.Timeout, errTimeout)
	defer cancel()
	began := time.Now()
	t.err = t.converse(ctx, asker)
	t.took = time.Since(began)
	t.usage = t.history.Usage
	for _, attempt := range t.history.Attempts { // The event that names the model may be one that is not logged.
		t.noteServed(attempt.ServedModel)
	}
	t.cooldown = cooldownOf(l.home, m)
	if errors.Is(t.err, errTimeout) && t.waitsForJob(l.home) {
		t.err = errNoJob
	}
	return t.outcome
}

func (t *trial) makeRepository() error {
	if err := disk.MkdirAll(t.dir); err != nil {
		return err
	}
	return errors.Join(
		disk.Write(filepath.Join(t.dir, "seed.txt"), []byte(t.seed), disk.PrivateFile),
		disk.Write(filepath.Join(t.dir, "word.txt"), []byte(filedWord+"\n"), disk.PrivateFile),
		git.At(t.dir).Init())
}

// converse takes the two turns, and notes which steps they prove.
func (t *trial) converse(ctx context.Context, asker *ask.Asker) error {
	say := func(text string) (string, error) {
		reply, err := asker.Try(ctx, t.account(), ask.Prompt{Text: text, Purpose: task.Trial})
		return strings.ToLower(reply.Text), err
	}
	steps := workerSteps
	if t.readOnly() {
		steps = readerSteps
	}
	answer, err := say(fmt.Sprintf(introduction, rand.Text()) + steps)
	if t.readOnly() {
		t.note(Read, strings.Contains(answer, filedWord), err)
	} else {
		t.note(Write, strings.Contains(strings.ToLower(t.written("hello.txt")), greeting), err)
		t.note(Run, t.hashedSeed(), err)
	}
	if err != nil || !t.agent.Resumes {
		return err
	}

	answer, err = say(recall)
	t.note(Resume, strings.Contains(answer, spokenWord), err)
	return err
}

// note records a step. One that its turn's error has cut short has neither worked nor failed.
func (t *trial) note(step Step, proved bool, turnErr error) {
	switch {
	case proved:
		t.worked = append(t.worked, step)
	case turnErr == nil:
		t.failed = append(t.failed, step)
	}
}

// written returns a file that the agent was to write. One that cannot be read proves nothing, as an empty one does.
func (t *trial) written(name string) string {
	text, _ := jsonx.ReadFile(filepath.Join(t.dir, name), jsonx.MaxConfig)
	return strings.TrimSpace(string(text))
}

// hashedSeed reports whether the command has run. No model can work out a hash by itself.
func (t *trial) hashedSeed() bool {
	got := t.written("hash.txt")
	want, err := git.ObjectOf(filepath.Join(t.dir, "seed.txt"), int64(len(t.seed)), got)
	return err == nil && got == want
}

// waitsForJob reports whether the latest attempt never left Slurm's queue.
func (t *trial) waitsForJob(h *home.Home) bool {
	settings, err := h.Settings()
	attempts := t.history.Attempts
	return err == nil && settings.Slurm != nil && len(attempts) > 0 && attempts[len(attempts)-1].Job == nil
}

// cooldownOf returns the cooldown that keeps runs from a member, if there is one.
func cooldownOf(h *home.Home, m member) *health.Cooldown {
	cooldowns, _ := health.Read(h) // The trial has met any error already.
	return cooldowns.InForce(time.Now()).Find(health.KeyOf(m.agent.Name, m.agent.Account, m.Model))
}

// Update keeps the history in memory.
func (t *trial) Update(change func(*task.History)) error {
	change(&t.history)
	return nil
}

// Log keeps who has answered, and what a tool said when it failed.
func (t *trial) Log(_ int, e model.Event) {
	t.noteServed(e.Model)
	if e.Kind == model.ToolEnd && e.Tool != nil && e.Tool.Failed {
		t.toolError = fmt.Sprintf("%s said: %.200s", e.Tool.Name, strings.TrimSpace(e.Tool.Output))
	}
}

func (t *trial) noteServed(id string) {
	if id != "" && !slices.Contains(t.served, id) {
		t.served = append(t.served, id)
	}
}
