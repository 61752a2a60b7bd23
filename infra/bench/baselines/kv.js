// Stands behind the KV binding, and has every key.
export default {
  fetch() {
    return new Response('{"v":1,"url":"https://example.com/"}');
  },
};
