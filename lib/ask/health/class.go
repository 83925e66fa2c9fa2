// Package health knows what a provider's error means, which models are cooling down, and what
// a run should do next. Everything but store.go is pure.
//
// Cooldowns are shared by all the runs of a home, so only a failure that is the provider's makes
// one. What may be the task's doing bars the model for that run alone, and what is nobody's doing,
// such as a signal, costs nothing. When a cooldown is over, one run at a time tries the model: it
// takes the lock with Claim, records the result with Update, and only then releases the lock.
package health

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// meanings is tried in order, so wording that settles a matter comes before wording that only
// hints at it: providers send an empty balance as 429 or 401, and an overflow inside a 503.
// The text is lower case, with spaces for _ and -, and ends in its status as "http429".
var meanings = []struct {
	class   task.Class
	pattern string
}{
	{task.Refusal, `content (management )?(polic|filter|moderation)|usage polic|\bflagged|\brefusal|` +
		`(prohibited|inappropriate|harmful|unsafe|sensitive|disallowed) (content|material)|moderation (block|check|fail)|` +
		`(declined|refused) to (answer|respond|help|assist|process|generate)|safety (system|filter|polic|reason|measure|setting)|(reason|due to):? safety`},
	// A free offer of one model is over, which says nothing of the account.
	{task.ModelNotFound, `\bfree (\w+ )?(period|promo\w*|preview|access|version|use|usage|trial (of|for) (the |this )?model)\b.{0,80}\b(ended|is over|expired|finished)|` +
		`no longer (\w+ ){0,3}free\b`},
	// Whatever it is called, an allowance that comes back is a quota.
	{task.Quota, `\b(today|daily)\b[^.]{0,30}\b(free|allowance|quota|limit|budget|credit)|\b(free|allowance|quota|limit|credits)\b[^.,]{0,50}\b(today|for the day)\b|\bfree\b[^.]{0,20}\bdaily\b|今日|` +
		`(spend(ing)? (limit|cap)|credit|budget|balance|extra usage).*\b(resets|will reset|renews|will renew)\b`},
	{task.Billing, `insufficient (\w+ )?(quota|balance|credit|fund)|spend(ing)? (limit|cap)|balance (is )?(too low|exhausted|depleted|negative|empty)|` +
		`out of (credit|fund|extra usage)|payment (required|method|failed)|billing (error|hard limit|not active)|余额不足|欠费|` +
		`unpaid|overdue|past due|arrear|\b(subscription|your plan|trial) (\w+ ){0,2}(lapsed|expired|ended|inactive|cancell?ed)`},
	{task.Quota, `usage (limit|cap)|hit your .{0,30}limit|per ?(day|week|month)|exhausted your|allowance|使用上限|限额|额度|` +
		`\b(session|daily|weekly|monthly|hourly|\d+ hour|plan|subscription|account's|overall) (\w+ ){0,2}(limit|quota|cap|budget)`},
	{task.RateLimit, `\brate ?limit|too many (\w+ )?requests|throttl|per ?(min|sec)|\b[rt]pm\b|slow down|quota.*(#token limit|retry in)|频繁|限流|` +
		`\b(call|request) rate|too (fast|quickly|frequent|often)|concurrency limit|(concurrent|simultaneous|parallel) (request|connection|session)s`},
	{task.Billing, `\bcredits\b|\bbilling\b|key limit|budget (has been )?exceeded|http402`},
	{task.Quota, `\bquota|limit (will )?resets?\b|(out of|used (up|all)|no more)\b[^.]{0,30}(request|message)s|\bno [^.]{0,30}(request|message|token)s (left|remain)`},
	{task.Overflow, `context ?(window|length|size|limit|overflow)|reduce the length|max(imum)? (prompt|input) (length|size|token)|` +
		`\b(prompt|input|conversation|history|messages?) (\w+ )?too (long|large)|` +
		`\b(prompt|input|history|token count|message tokens)\b[^.]{0,40}(exceed|longer than)|too many (input |prompt )tokens|上下文|` +
		`\bfits? [^.]{0,30}(window|context)|\b(prompt|input)s? (tokens|length)\b[^.]{0,40}(must|should) be`},
	{task.ModelNotFound, `\bmodels?\b.{0,120}(not found|(not|n't) exist|decommissioned|deprecated|retired|end of life|no longer|not a valid)|` +
		`\bmodel\b( id)?( \S+)? (is (invalid|unknown|not (available|allowed|enabled|offered|included|permitted|accessible))|(is )?(currently )?(not |un)supported)|` +
		`\bmodel\b( id)?( \S+)? (cannot|can't) be (invoked|called|accessed)|\bmodel\b[^.]{0,60}available (in|on|for) your (region|country|plan|tier)|` +
		`(unknown|invalid|unsupported|no such|not an? (valid|supported|available|known)) model|(access to|not support) (the |this |that )?model|` +
		`entity was not found|no endpoints found|http404`},
	{task.Auth, `unauthori[sz]ed|authenticat|\bapi ?key|credential|(access|refresh|oauth|bearer|auth|security|invalid|expired) token|` +
		`token (has |is |was )?(expired|revoked|invalid)|\b(log|logged|sign|signed) ?in\b|` +
		`\b(account|organi[sz]ation|workspace|key) (\w+ ){0,2}(disabled|deactivated|suspended|banned|revoked)`},
	{task.RateLimit, `http429`},
	// A gateway may give its own trouble any status.
	{task.Transient, `(overload|capacity|temporar|maintenance|outage|upstream).*http40[13]`},
	{task.Auth, `http40[13]`},
	{task.Overflow, `too many tokens|\btokens?\b[^.]{0,50}\b(exceed|more than|over the|above the|greater than)|(exceed|more than|over the)[^.]{0,50}\btokens?\b|more tokens than|` +
		`too (large|long|big)\b.{0,80}\btokens\b|` +
		`\d{3} tokens\b[^.]{0,50}\b(model|got)\b|\bmodel\b[^.]{0,40}\d{3} tokens\b`},
	{task.Transient, `overload|capacity|high demand|unavailable|temporar|time(d )?out|deadline exceeded|server error|internal error|bad gateway|` +
		`(servers?|service|system|model|api) (\w+ ){0,2}(busy|down|loading|warming)\b|maintenance|outage|healthy upstream|繁忙|` +
		`connect|\bsocket|network|\be(conn\w+|pipe|notfound|timedout|hostunreach|ai again)\b|\beof\b|fetch failed|no such host|` +
		`stream (\w+ )?(stalled|closed|ended|error|interrupted)|other side closed|resource exhausted|http(408|5\d\d)|` +
		`\b(empty|blank|zero length) (\w+ ){0,3}(response|reply|completion|body|stream)|(response|reply|completion|body|choices|assistant message) (\w+ ){0,2}empty|` +
		`\bno (content|choices|completion)\b|(model|provider|server|api) (returned|sent|gave) (nothing|no (output|text|response|reply))|` +
		`\b(status|http|answered) ?200\b|\b200 ok\b`},
	{task.Aborted, `\b(user|operator) (aborted|interrupted|cancell?ed)|(aborted|interrupted|cancell?ed) by (the )?(user|operator)`},
	// HTTP clients word a dropped connection as if somebody had called it off.
	{task.Transient, `^(\w+: )*terminated http|premature|(incomplete|truncated|unexpected end of) (stream|response|chunk)|context cancell?ed|` +
		`\b(operation|request|response|stream) (was |has been )?(aborted|cancell?ed|interrupted|terminated|cut|ended (before|without|early))`},
	{task.Aborted, `\baborted\b|\binterrupted\b|\bcancell?ed\b`},
	// Whatever the trouble is called, its sender expects it to pass.
	{task.Transient, `(try again|retry|come back|wait) (later|shortly|soon|(at|until) \d|[^.]{0,16}\b(second|minute|hour|moment)s?\b)|\b(resets|renews) (at|in|on|\d)`},
}

var patterns = sync.OnceValue(func() []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(meanings))
	for i, m := range meanings {
		compiled[i] = regexp.MustCompile(m.pattern)
	}
	return compiled
})

// lazy compiles a pattern at its first use, which spares every command that meets no failure.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// A number is a status only where one would stand, unlike in "spec.rb:418-429".
	statusIn = lazy(`(?:^|(?:error|status|code|http(?:/[\d.]+)?)\W{1,3}|\()([45]\d\d)(?:[\s:,)}]|\.?$|\. )`)
	// Where an error arose says nothing of what it is: an address (though its anchor may), a path,
	// which may hold a task's id such as fix-billing, or the frames of a stack trace.
	place = lazy(`https?://[^\s#"]+|\B/[^\s/"]+/[^\s"]*|(?:\n|\\n)[ \t]+at [^\n"]*|(?i:traceback) \(.*(?:\n[ \t].*)*`)
	// An entry of a log is a line and the indented lines under it.
	entry = lazy(`.+(?:\n[\s}\]].*)*`)
	// The hyphens of a model's id do not divide words.
	modelID = lazy(`\bmodel( id)?:? \S+`)
	// A bound on the size of the reply is not one on the context.
	replySize = lazy(`max_tokens|(output|completion)[ _]tokens?|tokens you requested`)
	// A hump divides the words of a code such as usageLimitExceeded.
	hump = lazy(`([a-z])([A-Z])`)
)

// codes gives the class of each code that means one thing, whatever the message says. The adapters'
// own codes come with a text that is about something other than the model.
var codes = map[string]task.Class{
	model.Aborted: task.Aborted, model.Signalled: task.Aborted,
	model.ResumeFailed: task.Unknown, model.StoppedEarly: task.Unknown, model.Denied: task.Unknown,

	"context_length_exceeded": task.Overflow, "contextWindowExceeded": task.Overflow, "prompt_too_long": task.Overflow,
	"model_not_found": task.ModelNotFound, "model_not_supported": task.ModelNotFound,
	"content_filter": task.Refusal, "usage_limit_reached": task.Quota,
	"serverOverloaded": task.Transient, "overloaded_error": task.Transient,
}

// comesBack tells a reset from the other dates in an error, such as a key's expiry.
var comesBack = lazy(`(?i)reset|renew|refill|try again|retry|come back|regain|restored|(available|allowed) again|(blocked|suspended|limited|paused|disabled) until|重置`)

// Interpret says what a failure means, and until when. One whose message names a reset can be
// waited out, whatever else it says.
func Interpret(said model.Failure, now time.Time) task.Failure {
	f := task.Failure{Class: Classify(said), Message: said.Message}
	_, settled := codes[said.Code]
	if !f.Class.Passes() && !settled {
		said.RetryAfter = 0 // A harness also waits before it retries what is bound to fail.
		mayPass := f.Class == task.Billing || comesBack().MatchString(said.Message)
		if mayPass && !Reset(said, now).IsZero() {
			f.Class = passing(f.Class)
		}
	}
	if f.Class.Passes() {
		f.RetryAt = Reset(said, now).Truncate(time.Millisecond)
	}
	return f
}

// passing returns the class that waiting cures, and that cools as much as the given one.
func passing(c task.Class) task.Class {
	if c == task.Billing || c == task.Auth {
		return task.Quota
	}
	return task.Transient
}

// Classify says what a failure's code and words mean. A bare text may be the end of a log, so its
// last entry that means anything decides.
func Classify(f model.Failure) task.Class {
	if class, settled := codes[f.Code]; settled {
		return class
	}
	entries := []string{f.Message}
	if f.Status == 0 && f.Code == "" {
		entries = entry().FindAllString(f.Message, -1)
	}
	for _, message := range slices.Backward(entries) {
		text := words(message, f.Code, f.Status)
		for i, pattern := range patterns() {
			if pattern.MatchString(text) {
				return meanings[i].class
			}
		}
	}
	return task.Unknown
}

// words puts an error into the form that meanings is written for.
func words(message, code string, status int) string {
	text := place().ReplaceAllString(strings.ToLower(strings.TrimSpace(message)), "")
	number := strconv.Itoa(status)
	if m := statusIn().FindStringSubmatch(text); m != nil && status == 0 {
		number = m[1]
	}
	text += " " + strings.ToLower(hump().ReplaceAllString(code, "$1 $2"))
	text = modelID().ReplaceAllStringFunc(text, strings.NewReplacer("-", "", ":", "").Replace)
	text = replySize().ReplaceAllString(text, "")
	text = strings.NewReplacer("_", " ", "-", " ", "’", "'", "isn't", "is not", "not your usage limit", "", "disk quota", "").Replace(text)
	return strings.Join(strings.Fields(text), " ") + " http" + number
}
