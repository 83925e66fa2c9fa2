package audit

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// The names of files that hold secrets, and of the examples that projects commit in their place.
const (
	secretNames = "{.env,.env{.,-,_,~}*,*.env,.envrc,.dev.vars,.netrc,.pgpass,.pypirc,.htpasswd,.git-credentials,.secrets,kubeconfig,credentials," +
		"{,.}{credentials,secret,secrets}.{json,yml,yaml,toml,ini,txt,tfvars},{service-account,service_account,client_secret}*.json," +
		"id_{rsa,dsa,ecdsa,ed25519},*.{key,p12,pfx,jks,keystore,ppk,tfstate,tfstate.backup}}"
	exampleNames = "*{example,sample,template,.dist,.tmpl}*"
)

func secretName(file string) bool {
	name := strings.ToLower(path.Base(file))
	return doublestar.MatchUnvalidated(secretNames, name) && !doublestar.MatchUnvalidated(exampleNames, name)
}

// Bounds on what is remembered, so that a change cannot fill the memory with secrets.
const (
	maxSecretFile = 64 << 10
	maxKeyLines   = 200
	maxSecrets    = 2000
	maxSecretText = 512 << 10
)

var (
	// keyBlock needs a body, so that code which only names the header is no key.
	keyBlock = lazily(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:[^-]{0,40}-){0,4}?[^-]{0,100}?[A-Za-z0-9+/]{32}[^-]*`)
	keyLine  = lazily(`(?:\\[rn])*([A-Za-z0-9+/]{12,}=*)`)

	setting     = lazily(`([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',]+))`)
	secretKey   = lazily(`(?i)key|token|secret|pass|pwd|credential|auth([^o]|oriz|$)|private`)
	urlPassword = lazily(`://[^\s:/@]*:([^\s@]+)@`)
	randomRun   = lazily(`[A-Za-z0-9]{20}`)
	commonValue = lazily(`^(.{0,5}|[a-z]{0,9}|\d{0,11}|[.~]*/.*|\$\{.*|https?://[^?@]*)$`)
)

// lazily compiles a pattern when it is first used, since most commands need none of them.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// privateKeys returns the lines of the PEM private keys in a text.
func privateKeys(content []byte) (lines []string) {
	if !bytes.Contains(content, []byte("PRIVATE KEY")) {
		return nil
	}
	for _, block := range keyBlock().FindAll(content, maxKeyLines) {
		for _, match := range keyLine().FindAllSubmatch(block[:min(len(block), maxSecretFile)], maxKeyLines-len(lines)) {
			lines = append(lines, string(match[1]))
		}
	}
	return lines
}

// secrets is the values that must not reach a prompt or a record. They come from files that are
// known to be secret: nothing here knows what a token looks like in other text.
type secrets struct {
	values   map[string]bool
	size     int
	replacer *strings.Replacer
}

const withheld = "[secret withheld]"

func (s *secrets) add(values ...string) {
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, value := range values {
		if !s.values[value] && len(s.values) < maxSecrets && s.size < maxSecretText {
			s.values[strings.Clone(value)] = true
			s.size += len(value)
			s.replacer = nil
		}
	}
}

// knows reports whether redact takes out all these values.
func (s *secrets) knows(values []string) bool {
	return len(values) < maxKeyLines && !slices.ContainsFunc(values, func(value string) bool { return !s.values[value] })
}

// learn takes the values from a file of settings, or one that is a single token. It returns those
// that could not occur elsewhere by chance, as "postgres" could.
func (s *secrets) learn(content []byte) (distinct []string) {
	text := strings.TrimSpace(string(content[:min(len(content), maxSecretFile)]))
	found := privateKeys([]byte(text))
	for _, match := range setting().FindAllStringSubmatch(text, -1) {
		value := cmp.Or(match[2], match[3], match[4])
		if secretKey().MatchString(match[1]) {
			s.add(match[0])
			found = append(found, value)
		} else if randomRun().MatchString(value) {
			found = append(found, value)
		}
	}
	for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
		s.add(match[0])
		found = append(found, match[1])
	}
	if !strings.ContainsAny(strings.TrimRight(text, "="), " \t\n=:") {
		found = append(found, text)
	}
	distinct = slices.DeleteFunc(found, commonValue().MatchString)
	s.add(distinct...)
	return distinct
}

func (s *secrets) redact(text string) string {
	if len(s.values) == 0 {
		return text
	}
	if s.replacer == nil {
		// The longest comes first, so that one value inside another leaves no part of that.
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return len(b) - len(a) }) {
			pairs = append(pairs, value, withheld)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}
