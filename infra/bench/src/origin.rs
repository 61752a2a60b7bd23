use std::path::Path;
use std::process::Command;

use hopline_tests::logs::CHROME;
use hopline_tests::{Origin, Process, free_port, visit};

use crate::load::{Contender, compare};
use crate::paced::{MINT_BODY, ZIPF_EXPONENT, zipf};

const LINKS: usize = 100_000;

pub async fn redirects() {
    let field = Field::prepare().await;
    // Stats across links wait until the server has written every click that it holds.
    let write_clicks = || {
        let stats = field.origin.api.get("stats?from=2001-01-01&to=2001-01-01");
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(stats)).expect(200);
    };
    let hopline = field.visits("Hopline, every click stored", &field.origin.process, &field.origin.url);
    let hopline = Contender { finish: Some(&write_clicks), ..hopline };
    compare(&format!("Origin redirects, {LINKS} links, Zipf {ZIPF_EXPONENT}"), &[field.baseline(), hopline]);
}

pub async fn mints() {
    let field = Field::prepare().await;
    compare("Minting over HTTP", &[field.baseline(), minting("Hopline, one durable mint", &field.origin)]);
}

pub fn minting<'a>(name: &'a str, origin: &'a Origin) -> Contender<'a> {
    let script = format!(
        r#"wrk.method = "POST"
        wrk.body = '{MINT_BODY}'
        wrk.headers["Authorization"] = "Bearer {}""#,
        origin.api.key
    );
    Contender {
        name,
        server: &origin.process,
        url: format!("{}/api/v1/shorten", origin.url),
        arguments: vec!["-s".into(), write(origin.folder.path(), "mint.lua", &script)],
        finish: None,
    }
}

/// Hopline and nginx with the same links, and a wrk script that visits them.
struct Field {
    origin: Origin,
    nginx: Process,
    nginx_url: String,
    script: String,
}

impl Field {
    async fn prepare() -> Self {
        // One thread, as it would start with if it began on the one core that it is pinned to.
        let origin = Origin::start(&[("TOKIO_WORKER_THREADS", "1")]).await;
        let codes = origin.api.mint_many(LINKS).await;
        let folder = origin.folder.path();
        let port = free_port();
        let config = write(folder, "nginx.conf", &nginx_config(&codes, port));
        let mut nginx = Command::new("nginx");
        let nginx =
            Process::listening(nginx.args(["-e", "stderr", "-c", &config, "-p"]).arg(folder), port).await;
        let nginx_url = format!("http://127.0.0.1:{port}");
        for url in [&origin.url, &nginx_url] {
            assert_eq!(visit(url, &codes[7]).await.header("location"), "https://example.com/7");
        }

        let visited = zipf(LINKS).into_iter();
        let paths =
            write(folder, "paths", &visited.map(|rank| format!("/{}\n", codes[rank])).collect::<String>());
        let script = format!(
            r#"local requests, sent = {{}}, 0
            function init()
                wrk.headers["User-Agent"] = "{CHROME}"
                local built = {{}}
                for path in io.lines({paths:?}) do
                    built[path] = built[path] or wrk.format("GET", path)
                    requests[#requests + 1] = built[path]
                end
            end
            function request()
                sent = sent % #requests + 1
                return requests[sent]
            end"#
        );
        Self { script: write(folder, "visits.lua", &script), origin, nginx, nginx_url }
    }

    fn baseline(&self) -> Contender<'_> {
        self.visits("nginx map, one redirect", &self.nginx, &self.nginx_url)
    }

    fn visits<'a>(&self, name: &'a str, server: &'a Process, url: &str) -> Contender<'a> {
        Contender {
            name,
            server,
            url: url.into(),
            arguments: vec!["-s".into(), self.script.clone()],
            finish: None,
        }
    }
}

fn nginx_config(codes: &[String], port: u16) -> String {
    // A map ignores case, and refuses two keys that differ only in it.
    let mut seen = std::collections::HashSet::new();
    let distinct = codes.iter().enumerate().filter(|(_, code)| seen.insert(code.to_lowercase()));
    let entries: String =
        distinct.map(|(number, code)| format!("/{code} https://example.com/{number};\n")).collect();
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    format!(
        "daemon off; master_process off; user root; pid nginx.pid; events {{}}
        http {{
            access_log off; keepalive_requests 100000000; {temporary}
            map_hash_max_size 1048576; map_hash_bucket_size 256;
            map $uri $destination {{ {entries} }}
            server {{ listen 127.0.0.1:{port}; return 302 $destination; }}
        }}"
    )
}

fn write(folder: &Path, name: &str, content: &str) -> String {
    let file = folder.join(name);
    std::fs::write(&file, content).unwrap();
    file.to_str().unwrap().into()
}
