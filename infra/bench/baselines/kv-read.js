// The usual KV shortener: read the key, redirect.
export default {
  /**
   * @param {Request} request
   * @param {{ URL_MAP: KVNamespace }} env
   */
  async fetch(request, env) {
    const record = await env.URL_MAP.get(new URL(request.url).pathname.slice(1));
    return record ? Response.redirect(JSON.parse(record).url, 302) : new Response(null, { status: 404 });
  },
};
