use hopline_resolve::Visit;
use web_sys::Request;

use crate::js;
use crate::target::Target;

pub struct EdgeVisit<'a> {
    pub target: &'a Target<'a>,
    pub request: &'a Request,
}

impl Visit for EdgeVisit<'_> {
    fn path(&self) -> &str {
        self.target.path
    }

    fn query(&self) -> &str {
        self.target.query
    }

    fn header(&self, name: &'static str) -> String {
        self.request.headers().get(name).ok().flatten().unwrap_or_default()
    }

    fn country(&self) -> String {
        js::property(&js::property(self.request, "cf"), "country").as_string().unwrap_or_default()
    }

    fn address(&self) -> String {
        self.header("cf-connecting-ip")
    }
}
