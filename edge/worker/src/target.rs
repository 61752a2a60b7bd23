/// The parts of a request's URL. The runtime has normalised it, so slicing is enough.
pub struct Target<'a> {
    pub is_secure: bool,
    pub authority: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    /// Always starts with `/`, so appending it to an origin's address cannot change the host.
    pub path_and_query: &'a str,
}

impl<'a> Target<'a> {
    pub fn of(url: &'a str) -> Self {
        let rest = url.splitn(3, '/').nth(2).unwrap_or_default();
        let (authority, path_and_query) = rest.find('/').map_or((rest, "/"), |at| rest.split_at(at));
        let without_fragment = path_and_query.split('#').next().unwrap_or_default();
        let (path, query) = without_fragment.split_once('?').unwrap_or((without_fragment, ""));
        Self { is_secure: url.starts_with("https"), authority, path, query, path_and_query }
    }
}
