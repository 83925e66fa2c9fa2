package audit

import (
	"bytes"
	"os"
	"slices"

	"fleetkit/lib/checkout"
	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// minEmbedded is the shortest content that is recognised inside another file.
const minEmbedded = 16

// copies is the user's files that a task's copy brings in. Git does not have them, and must not get them.
type copies struct {
	bySize map[int64][]checkout.CopiedFile

	// Small files that were named one by one, or look secret, are also looked for inside other files.
	texts    []copiedText
	values   []string
	embedded map[string]checkout.CopiedFile // The key is the id of an object that holds the file.
}

type copiedText struct {
	checkout.CopiedFile
	content []byte
}

func (c *copies) read(t *task.Task, known *secrets) error {
	const maxTexts = 100
	if len(t.CopyPatterns()) == 0 {
		return nil
	}
	files, err := checkout.CopiedFiles(t)
	if err != nil {
		return err
	}
	c.bySize = map[int64][]checkout.CopiedFile{}
	c.embedded = map[string]checkout.CopiedFile{}
	for _, file := range files {
		if file.Size == 0 {
			continue
		}
		c.bySize[file.Size] = append(c.bySize[file.Size], file)
		mayBeSecret := installedDir(file.Name) == "" && (file.Named || secretName(file.Name))
		if !mayBeSecret || file.Size > maxSecretFile || len(c.texts) == maxTexts {
			continue
		}
		content, err := os.ReadFile(file.Source)
		if err != nil {
			return err
		}
		c.texts = append(c.texts, copiedText{file, bytes.TrimSpace(content)})
		c.values = append(c.values, known.learn(content)...)
	}
	return nil
}

// valuesIn returns the copied files' secret values that a text holds.
func (c *copies) valuesIn(content []byte) []string {
	return slices.DeleteFunc(slices.Clone(c.values), func(value string) bool { return !bytes.Contains(content, []byte(value)) })
}

// lookIn notes whether an object holds all of a copied file.
func (c *copies) lookIn(object string, content []byte) {
	for _, text := range c.texts {
		if len(text.content) >= minEmbedded && bytes.Contains(content, text.content) {
			c.embedded[object] = text.CopiedFile
		}
	}
}

// leakedCopy finds a path that some commit gives the content of a copied file, and names that file.
// Content that the base has already is no leak.
func (c *change) leakedCopy() (path, copied string, err error) {
	inBase := map[string]bool{}
	for edit := range c.allEdits() {
		for _, file := range c.copies.suspects(edit, c.blobs[edit.New.Object].size) {
			object, err := git.ObjectOf(file.Source, file.Size, c.base)
			if err != nil {
				return "", "", err
			}
			leaks := object == edit.New.Object || c.copies.embeds(edit, file)
			if !leaks || inBase[object] {
				continue
			}
			inBase[object], err = c.repo.HasObject(c.base, object)
			if err != nil || !inBase[object] {
				return edit.Path, file.Name, err
			}
		}
	}
	return "", "", nil
}

// suspects returns the copied files that an edit may have written. Installed packages are public,
// and hold licences and one-line files that honest work has too, so they count only in their place.
func (c *copies) suspects(edit git.Edit, size int64) (files []checkout.CopiedFile) {
	for _, file := range c.bySize[size] {
		if installedDir(file.Name) == "" || file.Name == edit.Path {
			files = append(files, file)
		}
	}
	if file, ok := c.embedded[edit.New.Object]; ok {
		files = append(files, file)
	}
	return files
}

// embeds reports whether an edit puts a copied file inside another, which did not hold it before.
func (c *copies) embeds(edit git.Edit, file checkout.CopiedFile) bool {
	return c.embedded[edit.New.Object] == file && c.embedded[edit.Old.Object] != file
}

// Redact takes the secrets of a task's copied files out of a text that is to go on its record.
func Redact(t *task.Task, text string) string {
	var known secrets
	_ = new(copies).read(t, &known) // The audit reports a file that cannot be read.
	return known.redact(text)
}
