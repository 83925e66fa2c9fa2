// omp retries a failed request up to twelve times, for half a minute or more, before it says
// anything, and no setting changes that. This extension reports each such failure on stderr.
import { ClientRequest } from "node:http";
import * as zlib from "node:zlib";

const decoders = { gzip: zlib.gunzipSync, deflate: zlib.inflateSync, br: zlib.brotliDecompressSync, zstd: zlib.zstdDecompressSync };

const isRetried = (status) => status === 408 || status === 429 || status >= 500;
const report = (failure) => process.stderr.write(JSON.stringify({ fleetkit_retry: failure }) + "\n");
const reportReply = (status, body, after) => report({ status, message: `${status} ${body.slice(0, 2000)}`, after });
const reportError = (error) => report({ message: `connection error: ${error.code ?? ""} ${error.message}` });

function watchFetch(asksModel) {
  const plain = globalThis.fetch;
  globalThis.fetch = Object.assign(async (url, init) => {
    if (!asksModel(init?.body)) return plain(url, init);
    try {
      const response = await plain(url, init);
      if (isRetried(response.status)) reportReply(response.status, await response.clone().text(), response.headers.get("retry-after"));
      return response;
    } catch (error) {
      if (!init.signal?.aborted) reportError(error);
      throw error;
    }
  }, plain);
}

// omp asks the provider "anthropic" through node:https, unless there is a proxy.
function watchHTTPS(asksModel) {
  const end = ClientRequest.prototype.end;
  ClientRequest.prototype.end = function (body, ...rest) {
    if (asksModel(body)) {
      this.once("error", (error) => error.name === "AbortError" || reportError(error));
      this.once("response", (response) => isRetried(response.statusCode) && overhear(response));
    }
    return end.call(this, body, ...rest);
  };
}

// omp may drop the reply unread, and then only its status and headers are known.
function overhear(response) {
  const chunks = [];
  response.on("data", (chunk) => chunks.push(chunk));
  response.once("close", () => {
    let body = Buffer.concat(chunks);
    try {
      body = decoders[response.headers["content-encoding"]]?.(body) ?? body;
    } catch {
      body = ""; // An error here would end omp.
    }
    reportReply(response.statusCode, String(body), response.headers["retry-after"]);
  });
}

export default function (omp) {
  if (globalThis.fleetkitWatching) return; // subagents load extensions again
  globalThis.fleetkitWatching = true;

  let model;
  omp.on("turn_start", (_event, context) => {
    model = context.model?.id;
  });
  const asksModel = (body) => {
    const text = body instanceof Uint8Array ? new TextDecoder().decode(body) : body;
    return typeof text === "string" && text.includes(`"model":${JSON.stringify(model)}`);
  };
  watchFetch(asksModel);
  watchHTTPS(asksModel);
}
