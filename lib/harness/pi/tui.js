// Loaded into an interactive pi or omp. It appends the events that their RPC mode would print
// to events.jsonl beside it, and gives the agent the messages that appear in inbox.jsonl.
import { appendFileSync, readFileSync, statSync } from "node:fs";

export default function (pi) {
  const dir = process.env.FLEET_EXTENSION_DIR;
  const fork = process.env.FLEET_EXTENSION_FORK;
  const shared = (globalThis.fleetkitExtension ??= { offset: 0 }); // a reload or /new runs this again
  let attended = false; // subagents load extensions too, and have no interface
  let lastError = null;
  let lastUpdate = 0;
  let session;

  const tell = (event) => {
    const told = attended ? event : { type: "subagent_event", payload: { id: session, event } };
    appendFileSync(`${dir}/events.jsonl`, JSON.stringify(told) + "\n");
  };

  const collect = () => {
    if (statSync(`${dir}/inbox.jsonl`, { throwIfNoEntry: false })?.size > shared.offset) {
      const fresh = readFileSync(`${dir}/inbox.jsonl`).subarray(shared.offset);
      const end = fresh.indexOf("\n");
      if (end < 0) return;
      shared.offset += end + 1;
      // omp steers by default, and given that option would not start a turn.
      pi.sendUserMessage(JSON.parse(fresh.subarray(0, end)), fork ? {} : { deliverAs: "steer" });
    }
  };

  const start = (_event, context) => {
    attended = context.hasUI;
    session = context.sessionManager.getSessionId();
    if (!attended) return;
    clearInterval(shared.timer);
    shared.timer = setInterval(collect, 50).unref();
    tell({ type: "session", id: session });
  };
  pi.on("session_start", start);
  pi.on("session_switch", start);
  pi.on("session_shutdown", () => attended && clearInterval(shared.timer));

  for (const type of ["ui_prompt_start", "tool_approval_requested"]) pi.on(type, () => void tell({ type: "asking" }));
  for (const type of ["ui_prompt_end", "tool_approval_resolved"]) pi.on(type, () => void tell({ type: "answered" }));
  for (const type of ["tool_execution_start", "tool_execution_end", "auto_retry_start"]) pi.on(type, (event) => void tell(event));

  pi.on("agent_start", () => {
    // pi tells extensions nothing of a retry but that the agent starts again after an error.
    if (lastError && !fork) tell({ type: "auto_retry_start", errorMessage: lastError });
    lastError = null;
    tell({ type: "agent_start" });
  });
  pi.on("session_compact", () => void (lastError = null));
  pi.on("message_update", () => {
    if (Date.now() - lastUpdate < 5000) return;
    lastUpdate = Date.now();
    tell({ type: "message_update" });
  });
  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastError = message.stopReason === "error" && message.errorMessage;
    if (message.role === "assistant" || message.role === "user") tell({ type: "message_end", message });
  });
  pi.on(fork ? "agent_end" : "agent_settled", (event) => {
    if (event.willContinue) return;
    lastError = null;
    tell({ type: "agent_settled", aborted: event.aborted });
  });
}
