package health

import (
	"testing"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// The messages are model-written imitations of what providers say, and model-labelled.
var messages = map[task.Class][]string{
	task.RateLimit: {
		"This deployment is over its call rate",
		"You are sending requests too quickly",
		"Your account is at its cap of 3 simultaneous requests",
		"HTTP 429",
		"Traceback (most recent call last):\n  File \"billing.py\", line 3\nacme.RateLimitError: wait",
		"Error: too many requests\n    at charge (billing.js:1:2)",
		"Slow down: 61 requests per minute, of 60 allowed",
		"Your team is over its rate limit of 80000 input tokens per minute; shorten the prompt or wait",
		"ThrottlingException: the input has too many tokens for now",
		"We are pacing traffic (not your usage limit). Too many requests.",
		`429: {"message":"Try later","code":"rate_limit_exceeded"}`,
		"Quota exceeded for this key, see your billing page. Please retry in 31s.",
		"调用太频繁",
	},
	task.Quota: {
		"429 monthly budget exhausted, refills in 2 days",
		"403 No free credits remain for today. Top up, or come back tomorrow.",
		"You have run through your 50 free messages for the day",
		"402 free-tier daily tokens consumed, add a payment method",
		"Free usage is used up for today",
		"You've hit your monthly spend limit · your 5-hour limit resets 6:14pm (UTC)",
		"The free allowance for today is spent. Add credits to go on.",
		`429 {"code":"insufficient_quota","message":"Today's free tier is exhausted"}`,
		"You have used all of today's free requests",
		"You have no premium requests left this month",
		"Out of messages until 14:30 UTC",
		"You’ve hit your session limit · resets 4:20am (Europe/Oslo)",
		"Weekly usage limit reached. Buy more credits, or come back on Monday",
		"429 rate_limit_error: that is more than your subscription rate limit allows",
		"Rate limit: 200 requests per day",
		"The 3-hour message cap is used up",
		"403 forbidden: nothing left; the limit will reset in 9 minutes",
		"本周额度已用完",
	},
	task.Billing: {
		"Your free trial has ended",
		"Your account is suspended because of an unpaid invoice",
		"400 Access denied: the account is in arrears",
		"Your subscription has lapsed",
		`429: {"message":"No quota left","code":"insufficient_quota"}`,
		"401 insufficient account balance",
		"400 invalid_request_error: the credit balance is too low",
		"429 rate_limit_error: the organisation's monthly spend limit is reached",
		"This needs more credits than you have, or a lower max_tokens",
		"status 402",
		"Quota used up. See the billing page.",
	},
	task.Auth: {
		"401 upstream says: invalid API key",
		"400 your organisation was deactivated",
		"401 who are you?",
		"Please run /login",
		"400 that API key has been revoked",
		"The refresh token is stale; sign in once more",
		"Set the variable ACME_API_KEY first",
		"Error: 403 Forbidden",
		"warning: rate limit headers are missing\nError: not logged in",
	},
	task.Transient: {
		"terminated",
		"TypeError: terminated",
		"The request ended before any chunk was sent",
		"403 The gateway found no healthy upstream for this route",
		"403 Access is temporarily blocked",
		"The operation was aborted",
		"rpc error: context canceled",
		"Premature close",
		"Upstream answered 200 with nothing in it",
		"The assistant message was empty",
		"200 OK, but the provider returned nothing",
		"HTTP 200 with a zero-length body",
		"The model returned no output (status 200)",
		"Received a blank response from the provider",
		"Provider finished without any text: choices is empty",
		"API returned an empty or malformed response (HTTP 200)",
		"status 200, but the reply was empty",
		"The model is still loading",
		"No healthy upstream",
		"All our servers are busy right now",
		"Closed for scheduled maintenance",
		"Not now. Come back in 10 minutes.",
		"dial tcp 127.0.0.1:9: connect: connection refused",
		"request failed: context deadline exceeded",
		"The operation was aborted due to a timeout",
		"unexpected status 529",
		"502 Bad Gateway, see https://status.example.com/billing/rate-limit",
		"read ECONNRESET",
		"rpc error: RESOURCE_EXHAUSTED",
		"reviewing rate limiting, the 5-hour limit and spec.rb:418-429\nError: timed out",
	},
	task.Overflow: {
		"400 The input length must be in the range [1, 129024]",
		"413 Request body is too large for lark-4. Max size: 8000 tokens.",
		"Input of 300000 tokens is beyond what the model supports",
		"400 this model takes 8192 tokens, the request needs 9100",
		"400 Your request has 140210 tokens, but this model accepts at most 131072",
		"400 This model can only handle 32768 tokens; you sent 40100",
		"400 Request is too long for the model: 210000 tokens > 200000 maximum",
		"token limit exceeded for model orion-4: 9000 > 8192",
		"400 maximum of 128000 tokens allowed, got 131000",
		"400 Your request exceeded the model token limit: 262144",
		"That is more tokens than this model allows",
		"Too many tokens: 140000, and the most is 128000",
		"This conversation no longer fits in the model's window",
		"input tokens and new tokens together must be <= 32768",
		"The prompt is too long by 9000 tokens",
		"503 proxy error: upstream says the context length is 8192",
		"400 input of 300000 tokens exceeds what the model takes",
		"413 the history exceeds 500 messages",
		"ContextOverflowError",
	},
	task.ModelNotFound: {
		"400 Model ID acme.lark-4 cannot be invoked with on-demand throughput",
		"403 This model is not offered in your region.",
		"403 The model is unavailable in your country",
		"403 model lark-4 is not included in your seat",
		"401 Unauthorized: orion-4-flash is not a supported model on this endpoint",
		`401 {"error":{"message":"Model orion-4.1-flash-free isn't supported"}}`,
		"401 The model `orion-4-flash` is unsupported for your API key",
		"401: we do not support the model orion-4-flash",
		"401: orion-4-flash is no longer free. Choose a paid model.",
		"401 The free trial of model orion-4-flash has ended",
		"401 Free promotion for Orion 4 Flash has finished; subscribe to keep using it",
		"401 the free period for orion-4-flash is over",
		"401 Model acme-2.5-pro-free is not supported",
		`401 {"type":"ModelError","message":"Model acme-x-1 not supported"}`,
		"401 The free period of Acme 2.5 Free has ended. Subscribe to go on.",
		"400 The model identifier is invalid",
		"connection closed: the model acme-2.5 does not exist",
		"400 the model `acme-1` has been decommissioned",
		"403 your project has no access to model acme-9",
		"error: 404",
		"Unknown model: acme-0",
	},
	task.Refusal: {
		"400 The input may hold inappropriate content.",
		"400 moderation_blocked",
		"400 the prompt was flagged by our moderation",
		"This request appears to go against the usage policy",
		"finish_reason: content_filter",
		"stop_reason: refusal",
	},
	task.Aborted: {"Request was aborted by the user", "The user cancelled the request", "run aborted", "the plan was cancelled", "Interrupted by Ctrl-C"},
	task.Unknown: {
		"the worker terminated with a panic",
		"400 only up to 4096 tokens may be generated",
		"400 this model writes at most 4096 completion tokens",
		"budget_tokens must be at most 32000 tokens",
		"Error: 200 tests failed",
		"400 the tool results are out of order; try again in a new session",
		"the model download is corrupt",
		"write error: Disk quota exceeded",
		"EACCES: permission denied, open '/srv/fleet/state/worktrees/fix-billing/a.txt'",
		"TypeError: x is undefined\n    at rateLimit (cli.js:1:2)\n    at connect (cli.js:3:4)",
		`{"stack":"TypeError: x is undefined\n    at checkQuota (quota.js:1:2)"}`,
		"Traceback (most recent call last):\n  File \"credits.py\", line 3, in login\n    connect()\nKeyError: 3",
		"", "exited with status 3", "400 Bad Request",
		"413 the upload exceeds the gateway's payload limit",
		"max_tokens may be 8192 at most",
		"max_tokens: 9000 exceeds 8192",
		"the response exceeded the 32000 output token maximum",
		"model acme-5: the effort xhigh is not supported",
		"thread limit reached",
		"panic at spec.rb:418-429",
		"wrote 500 lines, then gave up",
	},
}

func TestClassify(t *testing.T) {
	for want, texts := range messages {
		for _, text := range texts {
			if got := Classify(model.Failure{Message: text}); got != want {
				t.Errorf("%q is %s, want %s", text, got, want)
			}
		}
	}
}

func TestClassifyReadsStatusAndCode(t *testing.T) {
	for f, want := range map[model.Failure]task.Class{
		{Message: "no", Code: "usageLimitExceeded"}:                    task.Quota,
		{Message: "may not run: curl --api-key x", Code: model.Denied}: task.Unknown,
		{Message: "no", Status: 401}:                                   task.Auth,
		{Message: "temporarily refused", Status: 429}:                  task.RateLimit,
		{Message: "no", Status: 429, Code: "insufficient_quota"}:       task.Billing,
		{Message: "daily limit\nsee the docs", Code: "rate_limit"}:     task.Quota,
		{Message: "no", Status: 400, Code: "context_length_exceeded"}:  task.Overflow,
		{Message: "no", Code: "authentication_failed"}:                 task.Auth,
		{Message: "(404) in a file that was sent", Status: 500}:        task.Transient,
	} {
		if got := Classify(f); got != want {
			t.Errorf("%+v is %s, want %s", f, got, want)
		}
	}
}

func TestNamedResetIsWaitedOut(t *testing.T) {
	for f, want := range map[model.Failure]task.Class{
		{Message: "402 out of credits until 17:00"}:                                                task.Quota,
		{Message: "403 forbidden; try again in 2 hours"}:                                           task.Quota,
		{Message: "against our usage policy on volume; resets in 1 hour"}:                          task.Transient,
		{Message: "404 model is offline, come back at 17:00"}:                                      task.Transient,
		{Message: "401 wrong API key; yours is valid until 2026-09-01 00:00"}:                      task.Auth,
		{Message: "401", RetryAfter: jsonx.Duration(time.Minute)}:                                  task.Auth,
		{Message: "402 Your team has reached its spending cap. Access is restored in 3 hours."}:    task.Quota,
		{Message: "Spending limit hit for this billing cycle. Next cycle starts on Sep 1."}:        task.Quota,
		{Message: "Spending limit reached; lifts at 2026-09-01T00:00:00Z"}:                         task.Quota,
		{Message: "Generation was interrupted by the provider; try again in 2 hours"}:              task.Transient,
		{Message: noon.Format("2006-01-02 15:04") + " 401 invalid API key; mend it and try again"}: task.Auth,
		{Message: "402 Budget cap hit; it clears at 00:00 UTC"}:                                    task.Quota,
		{Message: "try again in 2 hours", Code: model.Denied}:                                      task.Unknown,
	} {
		if got := Interpret(f, noon); got.Class != want || got.RetryAt.IsZero() == want.Passes() {
			t.Errorf("%+v gives %+v, want %s", f, got, want)
		}
	}
}
