package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// voidAnswersFile holds a round's void answers from the moment that each is given. An audit that
// is killed, or reaches no verdict, is repeated under the same number, and must not forget an objection.
func (e *examination) voidAnswersFile() string { return filepath.Join(e.logs(), "void-answers.json") }

func (e *examination) recallVoidAnswers(context.Context) error {
	data, err := os.ReadFile(e.voidAnswersFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return jsonx.Decode(e.voidAnswersFile(), data, &e.result.VoidAnswers)
}

func (e *examination) keepVoidAnswer(auditor model.Member, answer, objection string, why error) error {
	answer = e.redact(answer)
	void := task.VoidAnswer{
		Auditor: auditor.String(), Why: e.redact(why.Error()), Objection: clip(e.redact(objection)), Answer: clip(answer),
		Log: filepath.Join(e.logs(), fmt.Sprintf("void-answer-%d.txt", len(e.result.VoidAnswers)+1)),
	}
	e.result.VoidAnswers = append(e.result.VoidAnswers, void)
	data, err := jsonx.Marshal(e.result.VoidAnswers)
	if err != nil {
		return err
	}
	if err := disk.Write(void.Log, []byte(answer), disk.PrivateFile); err != nil {
		return err
	}
	return disk.Write(e.voidAnswersFile(), data, disk.PrivateFile)
}

// flagDissent marks an approval that follows an objection to the same work: in a void answer, or
// in an auditor's earlier verdict.
func (e *examination) flagDissent() {
	now := &e.result
	for _, earlier := range rounds(e.task.Audit) {
		if !sameWork(&earlier, now) {
			continue
		}
		if earlier.Auditor != nil && earlier.Verdict != task.Approved {
			e.flag(dissent, fmt.Sprintf("%s, in round %d: %s", earlier.Auditor, earlier.Round, earlier.Reason))
		}
		e.flagObjections(earlier.VoidAnswers)
	}
	e.flagObjections(now.VoidAnswers)
}

func (e *examination) flagObjections(answers []task.VoidAnswer) {
	for _, void := range answers {
		if void.Objection != "" {
			e.flag(dissent, void.Auditor+": "+void.Objection)
		}
	}
}
