package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

// failure is an error in one provider's words.
type failure struct {
	status        int
	code, message string
}

// failures imitates the errors that scripts can name.
var failures = map[string]struct{ openai, anthropic, gemini failure }{
	"auth": {
		failure{401, "invalid_api_key", "Incorrect API key provided."},
		failure{401, "authentication_error", "invalid x-api-key"},
		failure{400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."},
	},
	"quota": {
		failure{429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details."},
		failure{400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."},
		failure{429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details."},
	},
	"rate-limit": {
		failure{429, "rate_limit_exceeded", "Rate limit reached for this model."},
		failure{429, "rate_limit_error", "This request would exceed your rate limit."},
		failure{429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."},
	},
	"not-found": {
		failure{404, "model_not_found", "The model does not exist or you do not have access to it."},
		failure{404, "not_found_error", "model: not found"},
		failure{404, "NOT_FOUND", "The model is not found for API version v1beta, or is not supported for generateContent."},
	},
	"overflow": {
		failure{400, "context_length_exceeded", "Your input exceeds the context window of this model."},
		failure{400, "invalid_request_error", "prompt is too long: 2000001 tokens > 1000000 maximum"},
		failure{400, "INVALID_ARGUMENT", "The input token count (2000001) exceeds the maximum number of tokens allowed (1048576)."},
	},
	"overloaded": {
		failure{503, "server_is_overloaded", "The server is overloaded."},
		failure{529, "overloaded_error", "Overloaded"},
		failure{503, "UNAVAILABLE", "The model is overloaded. Please try again later."},
	},
	"server": {
		failure{500, "server_error", "The server had an error while processing your request."},
		failure{500, "api_error", "Internal server error"},
		failure{500, "INTERNAL", "An internal error has occurred."},
	},
}

// fail answers with an error. The step's text is the whole body if it is JSON, and else the message.
func fail(w http.ResponseWriter, req *Request, s step) {
	f := failures[s.arg].openai
	switch req.API {
	case "messages":
		f = failures[s.arg].anthropic
	case "gemini":
		f = failures[s.arg].gemini
	}
	if status, err := strconv.Atoi(s.arg); err == nil {
		f = failure{status, "error", http.StatusText(status)}
	}
	f.message = cmp.Or(s.text, f.message)
	body := s.text
	if !json.Valid([]byte(body)) {
		body = f.body(req.API)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	fmt.Fprint(w, body)
}

func (f failure) body(api string) string {
	if api == "gemini" {
		return encode(obj{"error": obj{"code": f.status, "status": f.code, "message": f.message}})
	}
	return encode(obj{"type": "error", "error": obj{"type": f.code, "code": f.code, "message": f.message}})
}
