// Loads the wasm and hands it every request. All decisions are made in Rust.
import { handle, initSync } from "./build/bindings/index.js";
import wasm from "./index_bg.wasm";

initSync({ module: wasm });

export default {
  fetch(request: Request, env: unknown): Response | Promise<Response> {
    return handle(request.url, request.method, request, env);
  },
} satisfies ExportedHandler;
