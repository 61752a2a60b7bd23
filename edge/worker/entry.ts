// Loads the wasm, and waits for KV on its behalf. All decisions are made in Rust.
import { afterRead, handle, initSync } from "./build/bindings/index.js";
import wasm from "./index_bg.wasm";

initSync({ module: wasm });

type Env = { URL_MAP: KVNamespace };

// The least that KV accepts.
const KV_OPTIONS = { cacheTtl: 30 };

/** A miss and an error are alike: the origin answers both. */
async function read(key: string, url: string, request: Request, env: Env): Promise<Response> {
  const askedAt = Date.now();
  let text: string | null = null;
  try {
    text = await env.URL_MAP.get(key, KV_OPTIONS);
  } catch (error) {
    console.error(`KV read failed: ${error}`);
  }
  return afterRead(url, request, env, text, askedAt);
}

export default {
  fetch(request: Request, env: Env): Response | Promise<Response> {
    const url = request.url;
    const step = handle(url, request.method, request, env);
    if (typeof step === "string") return read(step, url, request, env);
    if (!(step instanceof Promise)) return step;
    return step.then((next) => (typeof next === "string" ? read(next, url, request, env) : next));
  },
} satisfies ExportedHandler<Env>;
