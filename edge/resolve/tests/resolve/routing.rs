use hopline_resolve::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use url::Url;

#[derive(Default)]
pub struct Asked {
    path: String,
    query: String,
    /// Every header has this value.
    header: String,
    address: String,
}

impl Visit for Asked {
    fn path(&self) -> &str {
        &self.path
    }

    fn query(&self) -> &str {
        &self.query
    }

    fn header(&self, _: &'static str) -> String {
        self.header.clone()
    }

    fn country(&self) -> String {
        self.header.clone()
    }

    fn address(&self) -> String {
        self.address.clone()
    }
}

fn location(destination: &str, routing: Routing, visit: &Asked) -> String {
    let record = Record::Link(Link { destination: destination.into(), expires_at: None, routing });
    let Answer::Redirect(redirect) = resolve(&record, visit, 0) else { panic!("no redirect") };
    redirect.location.into()
}

#[test]
fn only_the_most_preferred_language_counts() {
    let rules = vec![Rule { url: "match".into(), language: vec!["de".into()], ..Rule::default() }];
    for (header, expected) in [
        ("DE-at,en", "match"),
        ("en;q=0.5, de;q=0.55", "match"),
        ("en;q=0.999,de;q=1.000", "match"),
        ("en,de", "default"),
        ("de;q=0", "default"),
        ("den", "default"),
        ("*", "default"),
    ] {
        let visit = Asked { header: header.into(), ..Asked::default() };
        assert_eq!(
            location("default", Routing { rules: rules.clone(), ..Routing::default() }, &visit),
            expected,
            "{header}"
        );
    }
}

#[test]
fn a_split_follows_its_weights() {
    let split =
        [("a", 3), ("never", 0), ("b", 1)].map(|(url, weight)| Variant { url: url.into(), weight }).to_vec();
    let chosen = (0..4_000).map(|number| {
        let visit =
            Asked { address: format!("198.51.{}.{}", number / 250, number % 250), ..Asked::default() };
        location("default", Routing { split: split.clone(), ..Routing::default() }, &visit)
    });
    let (a, others): (Vec<_>, Vec<_>) = chosen.partition(|url| url == "a");
    assert!((2_900..3_100).contains(&a.len()) && others.iter().all(|url| url == "b"), "{}", a.len());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_visitor_input_changes_the_host_climbs_the_path_or_adds_a_header(
        destination in "(https://example\\.com(:8443)?(/docs/?)?|app:/{0,2})(\\?(a=1)?)?(#f)?",
        path in "/code/(\\.\\.?|%2[eEfF]|%5c|[/\\\\@:;?#\t\r\n ]|evil\\.example|.){0,12}",
        query in "(a|%61|[=&#?\r\n ]|.){0,12}",
        header in ".{0,20}",
    ) {
        let rule = Rule { url: destination.clone(), language: vec!["de".into()], os: vec![Os::Ios], ..Rule::default() };
        let routing = Routing { forward_path: true, forward_query: true, rules: vec![rule], ..Routing::default() };
        let location = location(&destination, routing, &Asked { path, query, address: header.clone(), header });
        prop_assert!(location.bytes().all(|byte| byte.is_ascii_graphic()));
        let (before, after) = (Url::parse(&destination).unwrap(), Url::parse(&location).unwrap());
        prop_assert_eq!((after.authority(), after.fragment()), (before.authority(), before.fragment()));
        prop_assert!(after.path().starts_with(before.path()));
        if before.query() == Some("a=1") {
            prop_assert_eq!(after.query_pairs().filter(|(key, _)| key == "a").count(), 1);
        }
    }
}
