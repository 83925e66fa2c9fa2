package markdown

import "testing"

// Each hash is the audit.revision that the binaries of commit 3e85a36 gave a run made from the file.
func TestFormerIsTheFirstReleasesRevision(t *testing.T) {
	for text, want := range map[string]string{
		"Fix\n\n## Done when\n- `true` passes\n- one\n":                                                                                    "ec686fc53d9a",
		"---\nkind: scout\ncheck_timeout: 1m\n---\n# Fix\n\nDone when: `true` exits 0\n":                                                   "808e327b6f00",
		"\ufeffFix <a> & caf\u00e9\r\n\r\n**Done when:**\r\n- [ ] #1 `true` passes\r\n- `true` succeeds\r\n<!-- why -->\r\n- `true x`\r\n": "033cace00c06",
		"Fix\n## Done when\n- `true` passes\n### More\n- two\n\n## Acceptance criteria\n- three\n\n```sh\ntrue\n```\n":                     "3a5be8d8d543",
		"<!--\nDone when\n- `true` passes\n\n-->\nFix\n":                                                                                   "60bf4c004ad3",
		"Fix\n\nDone when\n\nIt works.\n":                                                                                                  "", // They refused this one.
	} {
		if got, _ := read(t, text); got.FromFile().Former != want {
			t.Errorf("%q: got %q, want %q", text, got.FromFile().Former, want)
		}
	}
}
