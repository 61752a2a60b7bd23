//! "Where would this visitor go?", answered by the decision that real visits get.

use hopline_resolve::{Answer, Visit, resolve};
use hopline_store::Link;

use super::fields::moment;
use crate::dashboard::form::Form;
use crate::dashboard::session::Viewer;

/// Each with enough of a user agent to be taken for it.
const PLATFORMS: [(&str, &str); 8] = [
    ("Windows", "Windows"),
    ("Mac", "Macintosh"),
    ("Linux", "Linux"),
    ("Chromebook", "CrOS"),
    ("iPhone", "iPhone"),
    ("iPad", "iPad"),
    ("Android phone", "Android Mobile"),
    ("Android tablet", "Android"),
];

pub fn platforms() -> [&'static str; 8] {
    PLATFORMS.map(|(name, _)| name)
}

pub struct Simulation {
    pub status: u16,
    /// Empty if the visitor gets a page.
    pub location: String,
    pub notes: Vec<&'static str>,
}

struct Imagined<'a> {
    form: &'a Form,
    path: String,
    query: &'a str,
}

impl Visit for Imagined<'_> {
    fn path(&self) -> &str {
        &self.path
    }

    fn query(&self) -> &str {
        self.query
    }

    fn header(&self, name: &'static str) -> String {
        let user_agent = || {
            PLATFORMS
                .into_iter()
                .find(|(platform, _)| *platform == self.form.get("platform"))
                .unwrap_or_default()
                .1
        };
        if name == "user-agent" { user_agent() } else { self.form.get("language") }.into()
    }

    fn country(&self) -> String {
        self.form.get("country").trim().into()
    }

    fn address(&self) -> String {
        String::new()
    }
}

pub fn visit(viewer: &Viewer, link: &Link, form: &Form) -> Simulation {
    let (path, query) = form.get("rest").split_once('?').unwrap_or((form.get("rest"), ""));
    let visit = Imagined { form, path: format!("/code/{}", path.trim_start_matches('/')), query };
    let time = moment(viewer, form.get("time")).map_or(hopline_store::now(), jiff::Timestamp::as_millisecond);
    let (status, location): (_, String) = match resolve(&link.unguarded_record(), &visit, time) {
        Answer::Redirect(redirect) => (redirect.status, redirect.location.into()),
        Answer::Page(page) => (page.status(), String::new()),
        Answer::AskOrigin => (503, String::new()),
    };
    let content = &link.content;
    let notes = [
        (content.password_hash.is_some(), "They must give the password first."),
        (content.max_clicks.is_some(), "It uses one of the link's limited clicks."),
        (
            content.routing.split.iter().any(|variant| location.starts_with(&variant.url)),
            "The split may send another visitor to another variant.",
        ),
    ];
    let notes = notes
        .into_iter()
        .filter(|(applies, _)| *applies && !location.is_empty() && status != 303)
        .map(|(_, note)| note)
        .collect();
    Simulation { status, location, notes }
}
