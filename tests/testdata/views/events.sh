# shellcheck shell=sh
# For the agents of the talkative command. Each argument is put into JSON as it stands.
served() { printf '{"type":"started","model":"%s"}\n' "$1"; }
used() { printf '{"type":"usage","usage":{"input":%s,"context":%s,"usd":%s}}\n' "$1" "$1" "$2"; }
tool() { printf '{"type":"tool_start","tool":{"id":"1","name":"bash","input":"%s"}}\n' "$1"; }
result() { printf '{"type":"tool_end","tool":{"id":"1","name":"bash","output":"%s"}}\n' "$1"; }
say() { printf '{"type":"text","text":"%s"}\n' "$1"; }
